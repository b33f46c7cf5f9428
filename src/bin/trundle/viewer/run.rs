//! A scene in motion, and all that is being measured of it.

use std::sync::Arc;
use std::time::Duration;

use glam::DVec2;
use trundle::{BallState, Error, ErrorKind, Event, Result, Scene, Simulation, internal::OpenBackend};
use web_time::Instant;

use super::loading::{Loaded, Source, Stamp, with_imports};
use super::pacing::{Pacing, Stepping};
use super::records::{self, Records};
use super::reference_run::{self, ReferenceRun};
use super::{drawn_walls::WallCheck, quantities, selection::Selection, stopwatch::Stopwatch, timeline::Timeline};

/// Measuring the energy takes no more than one part in so many of the time.
const MEASURING_SHARE: u32 = 30;
const SHORTEST_MEASURING: Duration = Duration::from_millis(30);

const SHORTEST_KEEPING: Duration = Duration::from_millis(500);

/// As many as the plots have colours for.
pub const MOST_SELECTED: usize = 6;

pub struct Run {
    pub source: Source,
    /// The file's stamp when the scene was read, and when the file was last looked at.
    pub stamp: Option<Stamp>,
    pub seen_stamp: Option<Stamp>,
    /// The scene as it was loaded.
    pub scene: Arc<Scene>,
    pub simulation: Simulation,
    pub pacing: Pacing,
    /// In the order in which they were chosen.
    pub selected: Vec<Selection>,
    pub timeline: Timeline,
    /// How often the simulation has been changed.
    pub changes: u64,
    /// Whether balls have been poured, put or erased by hand since it was last saved; and how often that has been done.
    pub is_arranged: bool,
    pub arrangements: u64,
    pub drawn_walls: WallCheck,
    /// Whether a moment of it has been saved in place of the scene's own file.
    pub is_saved_over: bool,
    /// What each sensor last counted.
    pub counts: Vec<i64>,
    pub records: Records,
    pub reference: Option<ReferenceRun>,
    /// Why it has stopped for good.
    pub failure: Option<Error>,
    /// How many of the simulation's warnings have been shown.
    pub warnings_told: usize,
    pub stopwatch: Stopwatch,
    /// The count of changes at the last [`Run::keep_changes`], the step if it stood still, and the time.
    changes_kept: ((u64, Option<u64>), Instant),
    next_measuring: Instant,
    /// The step and the count of changes at the last measuring.
    counted_at: Option<(u64, u64)>,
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
    pub fn of(Loaded { source, stamp, scene, mut simulation, .. }: Loaded, keeps_moments: bool) -> Result<Self> {
        let mut timeline = Timeline::new(keeps_moments);
        timeline.note(&mut simulation)?;
        Ok(Self {
            stopwatch: Stopwatch::start(&mut simulation)?,
            drawn_walls: WallCheck::of(simulation.scene()),
            source,
            stamp,
            seen_stamp: stamp,
            scene,
            simulation,
            pacing: Pacing::default(),
            selected: Vec::new(),
            timeline,
            changes: 0,
            is_arranged: false,
            is_saved_over: false,
            arrangements: 0,
            counts: Vec::new(),
            records: Records::default(),
            reference: None,
            failure: None,
            warnings_told: 0,
            changes_kept: ((0, None), Instant::now()),
            next_measuring: Instant::now(),
            counted_at: None,
            flipped: [false; 2],
        })
    }

    pub fn move_to(&mut self, opened: &OpenBackend) -> Result<()> {
        self.simulation.move_to(opened)?;
        (self.reference, self.pacing, self.stopwatch) =
            (None, Pacing::default(), Stopwatch::start(&mut self.simulation)?);
        Ok(())
    }

    /// Whether the workshop would take it as it is now, and not from its beginning.
    pub fn is_taken_as_it_is(&self) -> bool {
        self.scene.is_checkpoint() || self.is_saved_over
    }

    /// Whether there are drawn walls among which the scene could not start.
    pub fn has_misfits(&self) -> bool {
        !self.drawn_walls.misfits_in(self.simulation.scene()).is_empty()
    }

    pub fn stamp_now(&self) -> Option<Stamp> {
        Some(with_imports(self.source.stamp()?, &self.scene))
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
        self.forget_future(true);
        (self.reference, self.changes) = (None, self.changes + 1);
        self.selected.iter_mut().for_each(|selection| selection.force = None);
        &mut self.simulation
    }

    /// Like [`Run::edit`], for a change that the user may want to keep.
    pub fn arrange(&mut self) -> &mut Simulation {
        self.note_arranged();
        self.edit()
    }

    pub fn note_arranged(&mut self) {
        (self.is_arranged, self.arrangements) = (true, self.arrangements + 1);
    }

    /// If the run has been taken back, forgets what came after.
    fn forget_future(&mut self, is_changed: bool) {
        if self.timeline.go_on_from(self.simulation.time(), is_changed) {
            self.records.forget_after(self.simulation.time());
        }
    }

    /// The simulation, to be moved on in time.
    pub fn go_on(&mut self) -> Result<&mut Simulation> {
        self.forget_future(false);
        self.timeline.renew_last(&mut self.simulation).map(|()| &mut self.simulation)
    }

    /// Keeps a moment in the timeline if the run has been changed or has come to a stand, but no more often than a slider can bear.
    pub fn keep_changes(&mut self, is_still: bool) -> Result<()> {
        let (kept, now) = (self.changes_kept, (self.changes, is_still.then(|| self.simulation.steps())));
        if kept.0 == now || kept.1.elapsed() < SHORTEST_KEEPING {
            return Ok(());
        }
        self.timeline.keep(&mut self.simulation).map(|()| self.changes_kept = (now, Instant::now()))
    }

    /// Goes to the moment that is nearest to a time. That also undoes a failure.
    pub fn rewind(&mut self, time: f64) -> Result<()> {
        if self.failure.is_none() {
            self.timeline.keep(&mut self.simulation)?;
        }
        if self.timeline.go_to(&mut self.simulation, time)? {
            (self.failure, self.reference, self.changes) = (None, None, self.changes + 1);
            self.select_again(self.selected_ids())?;
        }
        Ok(())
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

    /// The one that the card shows and the camera follows.
    pub fn selection(&self) -> Option<&Selection> {
        self.selected.last()
    }

    pub fn selected_ids(&self) -> Vec<u32> {
        self.selected.iter().map(|selection| selection.ball.id).collect()
    }

    /// Selects those of some balls that are still there.
    pub fn select_again(&mut self, ids: Vec<u32>) -> Result<()> {
        self.selected.clear();
        for id in ids {
            let ball = self.ball(id)?;
            self.selected.extend(ball.map(|ball| Selection::of(ball, &self.simulation)));
        }
        Ok(())
    }

    /// Selects a ball alone, or beside the others.
    pub fn select(&mut self, ball: (BallState, f64), keeps_others: bool) {
        if !keeps_others {
            self.records.forget("ball_");
        }
        self.selected.retain(|other| keeps_others && other.ball.id != ball.0.id);
        if self.selected.len() == MOST_SELECTED {
            self.records.forget(&format!("ball_{}.", self.selected.remove(0).ball.id));
        }
        self.selected.push(Selection::of(ball, &self.simulation));
        self.records.forget_speeds();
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
        if speed > 0.0 {
            self.go_on()?;
        }
        let (now, simulation) = (Instant::now(), &mut self.simulation);
        let (cost, first_step) = (self.stopwatch.step_cost(simulation), simulation.steps());
        let stepping = Stepping { time_step: simulation.time_step(), cost, pending: simulation.pending_steps() };
        let seconds = self.pacing.frame(now, speed, stepping);
        simulation.advance(seconds)?;
        if let Some(reference) = &mut self.reference {
            reference.catch_up(simulation)?;
            self.records
                .note(simulation.time_at(simulation.steps()), records::ERRORS.into_iter().zip(reference.errors));
        }
        self.stopwatch.note(simulation, simulation.steps() - first_step, now.elapsed());
        if (measures || self.scene.sensor_names().next().is_some())
            && (now >= self.next_measuring
                || speed == 0.0 && self.counted_at != Some((simulation.steps(), self.changes)))
        {
            self.counted_at = Some((simulation.steps(), self.changes));
            let started = Instant::now();
            simulation.request_energies()?;
            self.next_measuring = started + (MEASURING_SHARE * started.elapsed()).max(SHORTEST_MEASURING);
        }
        self.timeline.note(simulation)?;
        // No later frame may come to collect the answers.
        if speed == 0.0 {
            simulation.wait()?;
        }
        self.take_readings();

        Ok(seconds)
    }

    fn take_readings(&mut self) {
        let (simulation, meter) = (&mut self.simulation, self.scene.units_per_meter());
        if let Some((time, energies, counts)) = simulation.take_energies() {
            self.counts = counts;
            let energies = energies.map(|it| it / (meter * meter));
            let total = energies.iter().sum();
            self.records.note(time, records::ENERGIES.into_iter().zip(energies.into_iter().chain([total])));
        }
        self.selected.retain_mut(|selection| {
            let Some(ball) = simulation.latest_drawn(selection.ball.id) else { return false };
            selection.update(ball, simulation);
            let columns = quantities::ALL.iter().map(|quantity| quantities::column(selection.ball.id, quantity));
            self.records.note(selection.time, columns.zip(quantities::of(selection, simulation)));
            true
        });
        if let Some(selection) = self.selected.last() {
            let speeds = [selection.velocity().length(), selection.rim_speed(simulation.scene().floor().is_some())];
            self.records.note(selection.time, records::SPEEDS.into_iter().zip(speeds.map(|speed| speed / meter)));
        }
    }
}
