//! The reference, stepped beside the backend on show.

use trundle::{BallState, Result, Simulation};

/// The reference is slow, and each frame waits for the whole state.
pub const MOST_BALLS: u64 = 2000;

pub struct ReferenceRun {
    simulation: Simulation,
    pub since: f64,
    /// The reference's balls that can move.
    pub balls: Vec<BallState>,
    /// The root-mean-square and the largest distance between a ball's two places, in its radii.
    pub errors: [f64; 2],
}

impl ReferenceRun {
    pub fn of(shown: &mut Simulation) -> Result<Self> {
        let since = shown.time_at(shown.steps());
        Ok(Self { simulation: shown.copy_to_reference()?, since, balls: Vec::new(), errors: [0.0; 2] })
    }

    pub fn catch_up(&mut self, shown: &mut Simulation) -> Result<()> {
        // A GPU takes its own steps meanwhile.
        self.simulation.step(shown.steps() - self.simulation.steps())?;
        self.balls = self.simulation.drawn_snapshot()?.balls().filter(|ball| !ball.fixed).collect();
        let tested = shown.drawn_snapshot()?;
        let apart = |it: &BallState| Some(shown.offset(it.position, tested.ball(it.id)?.position).length() / it.radius);
        let errors = Vec::from_iter(self.balls.iter().filter_map(apart));
        let mean_square = errors.iter().map(|error| error * error).sum::<f64>() / errors.len().max(1) as f64;
        self.errors = [mean_square.sqrt(), errors.into_iter().fold(0.0, f64::max)];
        Ok(())
    }
}
