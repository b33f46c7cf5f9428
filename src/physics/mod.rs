//! The laws, as pure functions in `f64`. Each file names its twin in `shaders/`.

pub mod ball;
pub mod body;
pub mod edit;
pub mod emission;
pub mod floor;
pub mod incident;
pub mod law;
pub mod model;
pub mod pairs;
pub mod wall_grid;
pub mod wall_set;
pub mod walls;
pub mod zones;
