//! A scene in motion, and all that is being measured of it.

use std::sync::Arc;
use std::time::{Duration, Instant};

use glam::DVec2;
use trundle::{BallState, Error, ErrorKind, Event, Result, Scene, Simulation, internal::OpenBackend};

use super::loading::{Loaded, Source, Stamp};
use super::pacing::{Pacing, Stepping};
use super::records::{Column, Records};
use super::reference_run::{self, ReferenceRun};
use super::{selection::Selection, stopwatch::Stopwatch};

/// Measuring the energy takes no more than one part in so many of the time.
const MEASURING_SHARE: u32 = 8;
const SHORTEST_MEASURING: Duration = Duration::from_millis(30);

pub struct Run {
    pub source: Source,
    /// The file's stamp when the scene was read, and when the file was last looked at.
    pub stamp: Option<Stamp>,
    pub seen_stamp: Option<Stamp>,
    /// The scene as it was loaded.
    pub scene: Arc<Scene>,
    pub simulation: Simulation,
    pub pacing: Pacing,
    pub selection: Option<Selection>,
    pub records: Records,
    pub reference: Option<ReferenceRun>,
    /// Why it has stopped for good.
    pub failure: Option<Error>,
    /// How many of the simulation's warnings have been shown.
    pub warnings_told: usize,
    pub stopwatch: Stopwatch,
    next_measuring: Instant,
    /// Whether the left flipper is held up, and the right one.
    flipped: [bool; 2],
}

/// What a frame asks of a run.
#[derive(Clone, Copy)]
pub struct Demand {
    /// Simulated seconds in a real one; zero when it stands still.
    pub speed: f64,
    pub measures: bool,
    pub compares: bool,
}

impl Run {
    pub fn of(Loaded { source, stamp, scene, mut simulation, .. }: Loaded) -> Result<Self> {
        Ok(Self {
            stopwatch: Stopwatch::start(&mut simulation)?,
            source,
            stamp,
            seen_stamp: stamp,
            scene,
            simulation,
            pacing: Pacing::default(),
            selection: None,
            records: Records::default(),
            reference: None,
            failure: None,
            warnings_told: 0,
            next_measuring: Instant::now(),
            flipped: [false; 2],
        })
    }

    pub fn move_to(&mut self, opened: &OpenBackend) -> Result<()> {
        self.simulation.move_to(opened)?;
        (self.reference, self.pacing, self.stopwatch) =
            (None, Pacing::default(), Stopwatch::start(&mut self.simulation)?);
        Ok(())
    }

    pub fn outcome(&self) -> Result<f64> {
        self.failure.clone().map_or(Ok(self.simulation.time()), Err)
    }

    /// Does something unless the run has failed. If that fails it, only a failure of the device is passed on.
    pub fn attempt<T>(&mut self, work: impl FnOnce(&mut Self) -> Result<T>) -> Result<Option<T>> {
        match self.failure.is_none().then(|| work(self)).transpose() {
            Err(error) if error.kind() != ErrorKind::Device => {
                self.failure = Some(error);
                Ok(None)
            }
            outcome => outcome,
        }
    }

    /// The simulation, to be changed. The reference cannot follow a change, so it starts afresh afterwards.
    pub fn edit(&mut self) -> &mut Simulation {
        self.reference = None;
        &mut self.simulation
    }

    /// While a flipper's key is held, the motor of the joint called `left` or `right` runs the other way.
    pub fn flip(&mut self, are_held: [bool; 2]) -> Result<()> {
        let were_held = std::mem::replace(&mut self.flipped, are_held);
        let mut changed =
            ["left", "right"].into_iter().enumerate().filter(|&(side, _)| were_held[side] != are_held[side]);
        changed.try_for_each(|(_, name)| self.edit().reverse_motor(name))
    }

    /// Finds the ball at a point. It waits for the device, which a click can afford.
    pub fn ball_near(&mut self, point: DVec2, slack: f64) -> Result<Option<(BallState, f64)>> {
        self.simulation.pick_within(point, slack)?;
        self.simulation.wait()?;
        let picked = self.simulation.events()?.into_iter().rev().find_map(|event| match event {
            Event::Picked { ball, .. } => Some(ball),
            _ => None,
        });
        picked.flatten().map_or(Ok(None), |id| self.ball(id))
    }

    /// Waits for the device, and returns a ball with its time.
    pub fn ball(&mut self, id: u32) -> Result<Option<(BallState, f64)>> {
        self.simulation.latest_drawn(id);
        self.simulation.advance(0.0)?;
        self.simulation.wait()?;
        Ok(self.simulation.latest_drawn(id))
    }

    pub fn select(&mut self, ball: Option<(BallState, f64)>) {
        self.selection = ball.map(|ball| Selection::of(ball, &self.simulation));
        if ball.is_some() {
            self.records.forget([Column::Speed, Column::RimSpeed]);
        }
    }

    pub fn balls(&self) -> u64 {
        self.simulation.ball_count() as u64
    }

    /// Returns the simulated seconds.
    pub fn advance(&mut self, Demand { speed, measures, compares }: Demand) -> Result<f64> {
        if self.simulation.awaits_shaders()? {
            self.pacing.rest();
            return Ok(0.0);
        }
        let may_compare = compares && self.balls() <= reference_run::MOST_BALLS;
        self.reference.take_if(|_| !may_compare);
        if may_compare && self.reference.is_none() {
            self.reference = Some(ReferenceRun::of(&mut self.simulation)?);
        }
        let (now, simulation) = (Instant::now(), &mut self.simulation);
        let (cost, first_step) = (self.stopwatch.step_cost(simulation), simulation.steps());
        let stepping = Stepping { time_step: simulation.time_step(), cost, pending: simulation.pending_steps() };
        let seconds = self.pacing.frame(now, speed, stepping);
        simulation.advance(seconds)?;
        if let Some(reference) = &mut self.reference {
            reference.catch_up(simulation)?;
            self.records.note(simulation.time_at(simulation.steps()), Column::RmsError, &reference.errors);
        }
        self.stopwatch.note(simulation, simulation.steps() - first_step, now.elapsed());
        if measures && now >= self.next_measuring {
            let started = Instant::now();
            simulation.request_energies()?;
            self.next_measuring = started + (MEASURING_SHARE * started.elapsed()).max(SHORTEST_MEASURING);
        }
        // No later frame may come to collect the answers.
        if speed == 0.0 {
            simulation.wait()?;
        }
        self.take_readings();

        Ok(seconds)
    }

    fn take_readings(&mut self) {
        let (simulation, meter) = (&mut self.simulation, self.scene.units_per_meter());
        if let Some((time, energies)) = simulation.take_energies() {
            let energies = energies.map(|it| it / (meter * meter));
            self.records.note(time, Column::Kinetic, &energies);
            self.records.note(time, Column::Total, &[energies.iter().sum()]);
        }
        self.selection = self.selection.take().and_then(|mut selection| {
            selection.update(simulation.latest_drawn(selection.ball.id)?, simulation);
            let speeds = [selection.velocity().length(), selection.rim_speed(simulation.scene().floor().is_some())];
            self.records.note(selection.time, Column::Speed, &speeds.map(|speed| speed / meter));
            Some(selection)
        });
    }
}
