//! What every other part stands on: errors, the GPU device, waiting for it, memory, and numbers.

#[doc(hidden)]
pub mod device;
pub mod error;
#[doc(hidden)]
pub mod memory;
#[doc(hidden)]
pub mod numbers;
pub mod random;
#[doc(hidden)]
pub mod waiting;
