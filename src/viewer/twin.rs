//! The reference, stepped beside the backend on show.

use std::sync::Arc;

use crate::{
    Result, Simulation,
    physics::{ball::Ball, model::Model},
    stepper::reference::Reference,
};

/// The reference is slow, and each frame waits for the whole state.
pub const MOST_BALLS: u64 = 2000;

pub struct Twin {
    reference: Reference,
    /// What it was started under.
    pub model: Arc<Model>,
    step: u64,
    pub since: f64,
    pub balls: Vec<Ball>,
    /// The root-mean-square and the largest distance between a ball's two places, in its radii.
    pub errors: [f64; 2],
}

impl Twin {
    pub fn of(simulation: &mut Simulation) -> Result<Self> {
        let (state, model) = (simulation.state()?, simulation.model.clone());
        let (reference, since) = (Reference::new(model.clone(), &state), model.time_at(state.step));
        Ok(Self { reference, model, step: state.step, since, balls: state.balls, errors: [0.0; 2] })
    }

    pub fn catch_up(&mut self, simulation: &mut Simulation) -> Result<()> {
        // A GPU takes its own steps meanwhile.
        (std::mem::replace(&mut self.step, simulation.steps())..self.step).try_for_each(|_| self.reference.step())?;
        let tested = simulation.state()?;
        self.balls = self.reference.current().balls;
        let apart = |ball: &Ball| {
            Some(
                self.model.space.offset(ball.position, tested.balls[tested.index_of(ball.id)?].position).length()
                    / ball.radius,
            )
        };
        let errors = Vec::from_iter(self.balls.iter().filter(|ball| !ball.fixed).filter_map(apart));
        let mean_square = errors.iter().map(|error| error * error).sum::<f64>() / errors.len().max(1) as f64;
        self.errors = [mean_square.sqrt(), errors.into_iter().fold(0.0, f64::max)];
        Ok(())
    }
}
