//! Values as little-endian bytes. Each record lists its fields once, for writing and reading alike.

use glam::{DQuat, DVec2, DVec3};

pub trait Stored: Sized {
    fn write(&self, bytes: &mut Vec<u8>);

    /// Takes it off the front. `None` if the bytes end too soon, or are no such value.
    fn read(bytes: &mut &[u8]) -> Option<Self>;
}

macro_rules! numbers {
    ($($kind:ty: $is_sound:expr),*) => {
        $(impl Stored for $kind {
            fn write(&self, bytes: &mut Vec<u8>) {
                bytes.extend(self.to_le_bytes());
            }

            fn read(bytes: &mut &[u8]) -> Option<Self> {
                let first;
                (first, *bytes) = bytes.split_first_chunk()?;
                Some(Self::from_le_bytes(*first)).filter($is_sound)
            }
        })*
    };
}
numbers!(u8: |_| true, u32: |_| true, u64: |_| true, i64: |_| true, f64: |number| !number.is_nan());

/// Stores the named fields of a struct, in this order. After `..` comes the source of the others.
macro_rules! record {
    ($kind:ty { $($field:ident),* $(; ..$rest:expr)? }) => {
        impl Stored for $kind {
            fn write(&self, bytes: &mut Vec<u8>) {
                $(self.$field.write(bytes);)*
            }

            fn read(bytes: &mut &[u8]) -> Option<Self> {
                Some(Self { $($field: Stored::read(bytes)?,)* $(..$rest)? })
            }
        }
    };
}
pub(super) use record;

record!(DVec2 { x, y });
record!(DVec3 { x, y, z });
record!(DQuat { x, y, z, w });

impl Stored for bool {
    fn write(&self, bytes: &mut Vec<u8>) {
        bytes.push((*self).into());
    }

    fn read(bytes: &mut &[u8]) -> Option<Self> {
        u8::read(bytes).filter(|&byte| byte <= 1).map(|byte| byte == 1)
    }
}

impl<T: Stored> Stored for Option<T> {
    fn write(&self, bytes: &mut Vec<u8>) {
        self.is_some().write(bytes);
        self.iter().for_each(|value| value.write(bytes));
    }

    fn read(bytes: &mut &[u8]) -> Option<Self> {
        if bool::read(bytes)? { T::read(bytes).map(Some) } else { Some(None) }
    }
}

impl<A: Stored, B: Stored> Stored for (A, B) {
    fn write(&self, bytes: &mut Vec<u8>) {
        self.0.write(bytes);
        self.1.write(bytes);
    }

    fn read(bytes: &mut &[u8]) -> Option<Self> {
        Some((A::read(bytes)?, B::read(bytes)?))
    }
}

impl<T: Stored + Copy + Default, const N: usize> Stored for [T; N] {
    fn write(&self, bytes: &mut Vec<u8>) {
        self.iter().for_each(|value| value.write(bytes));
    }

    fn read(bytes: &mut &[u8]) -> Option<Self> {
        let mut values = [T::default(); N];
        values.iter_mut().try_for_each(|value| T::read(bytes).map(|read| *value = read))?;
        Some(values)
    }
}

impl<T: Stored> Stored for Vec<T> {
    fn write(&self, bytes: &mut Vec<u8>) {
        (self.len() as u64).write(bytes);
        self.iter().for_each(|value| value.write(bytes));
    }

    fn read(bytes: &mut &[u8]) -> Option<Self> {
        (0..u64::read(bytes)?).map(|_| T::read(bytes)).collect()
    }
}
