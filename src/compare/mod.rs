//! Holds a stepper to the reference. Piles are chaotic, so no one subtraction can do that: there
//! are three checks of the steps, in [`lockstep`] and [`free_run`], and one of all else, in [`live`].

mod free_run;
mod live;
mod lockstep;
mod readings;
mod readouts;

use std::{collections::BTreeSet, sync::Arc};

use free_run::FreeRun;
use live::Live;
use lockstep::Lockstep;

use crate::{
    ErrorKind, Result,
    physics::model::Model,
    state::State,
    stepper::{Pace, Stepper, reference::Reference},
};

/// The most that each reference of the free run takes: some seconds of work.
const FREE_RUN_BALL_STEPS: u64 = 30_000_000;
/// About how many balls lockstep looks at over all its samples, within the bounds on those.
const LOCKSTEP_BALLS: u64 = 1_000_000;
/// Among more balls than this, some are in contact at almost any moment.
const FEW_BALLS: usize = 500;
const FREE_RUN_SAMPLES: u64 = 6;

/// One measured error beside its limit.
pub struct Check {
    pub group: &'static str,
    pub name: &'static str,
    pub error: f64,
    pub limit: f64,
    pub unit: &'static str,
}

impl Check {
    /// A NaN never passes.
    pub fn passes(&self) -> bool {
        self.error <= self.limit
    }
}

pub struct Comparison {
    pub checks: Vec<Check>,
    /// Over all of lockstep's samples.
    pub contacts_checked: usize,
    pub balls_checked: usize,
    pub balls_skipped: usize,
    /// Why the two cannot be said to agree, whatever the checks say.
    pub objection: Option<String>,
}

impl Comparison {
    pub fn agrees(&self) -> bool {
        self.objection.is_none() && self.checks.iter().all(Check::passes)
    }
}

/// Runs `tested` for about so many `steps`. `progress` hears the step, and may stop the run.
pub fn compare(
    model: &Arc<Model>,
    tested: &mut dyn Stepper,
    steps: u64,
    progress: &mut dyn FnMut(u64) -> Result<()>,
) -> Result<Comparison> {
    let (mut lockstep, mut free_run, mut live) = (Lockstep::default(), None, Live::UNTRIED);
    let ran = run(model, tested, steps, progress, &mut lockstep, &mut free_run);
    let objection = match ran.and_then(|busiest| Live::of(model, tested, busiest)).map(|found| live = found) {
        Err(error) if error.kind() == ErrorKind::Simulation => Some(format!("one side did not finish: {error}")),
        Err(error) => return Err(error),
        Ok(()) if lockstep.contacts == 0 => Some("nothing touched, or moved on a floor, in the time given".into()),
        Ok(()) => None,
    };
    Ok(Comparison {
        checks: lockstep.checks().into_iter().chain(FreeRun::checks(free_run.as_ref())).chain(live.checks()).collect(),
        contacts_checked: lockstep.contacts,
        balls_checked: lockstep.balls,
        balls_skipped: lockstep.skipped,
        objection,
    })
}

/// Returns the state with the most contacts among those that it has looked at.
fn run(
    model: &Arc<Model>,
    tested: &mut dyn Stepper,
    steps: u64,
    progress: &mut dyn FnMut(u64) -> Result<()>,
    lockstep: &mut Lockstep,
    free_run: &mut Option<FreeRun>,
) -> Result<State> {
    let mut state = tested.state()?;
    let (first, last) = (state.step, state.step + steps);
    let to_come = if model.emitters.is_empty() { 0 } else { model.cast.counts[0] };
    let balls = (state.balls.len() as u64).max(to_come).max(1);
    // The free run takes the end of the run, where most is going on.
    let free_from = last.saturating_sub(FREE_RUN_BALL_STEPS.div_ceil(balls)).max(first);
    let spread = |from: u64, count: u64| (0..=count).map(move |index| from + (last - from) / count * index);
    let mut samples: BTreeSet<u64> = spread(first, (LOCKSTEP_BALLS / balls).clamp(4, 48)).collect();
    if !model.emitters.is_empty() {
        // Some windows are to end in a burst, and some to have one inside.
        let before_burst = |(step, lead): (&u64, u64)| step.next_multiple_of(model.burst_interval).saturating_sub(lead);
        samples = samples
            .iter()
            .zip([1, 2].into_iter().cycle())
            .map(before_burst)
            .filter(|it| (first..last).contains(it))
            .collect();
    }
    samples.extend(spread(free_from, FREE_RUN_SAMPLES).chain([last]));
    if balls * 48 < LOCKSTEP_BALLS {
        // While the balls are slow, rounding hides least.
        samples.extend((3..12).map(|power| first + (1 << power)).filter(|&step| step < last));
    }

    let (mut may_scout, mut busiest) = (true, state.clone());
    while let Some(mut sample) = samples.pop_first() {
        if std::mem::take(&mut may_scout)
            && let Some(event) = next_event(model, &state, sample)?
        {
            samples.insert(std::mem::replace(&mut sample, event));
        } else {
            may_scout = true;
        }
        if sample > state.step {
            tested.queue(sample - state.step);
            while tested.pending() > 0 {
                tested.work(Pace::Slice)?;
                progress(sample - tested.pending())?;
            }
            state = tested.state()?;
        }
        lockstep.note_reading(readings::error(model, &state, &tested.read()?));
        match free_run {
            Some(free_run) => free_run.sample(&state)?,
            None if sample >= free_from => *free_run = Some(FreeRun::new(model, &state)),
            None => {}
        }
        // One step from the very same numbers is the sharper test; a few show that history is kept.
        for window in [1, 3] {
            aim_fault(tested, &state);
            tested.queue(window);
            let after = tested.state()?;
            lockstep.sample(model, &state, window, &after)?;
            state = after;
        }
        if state.pairs.len() + state.walls.len() >= busiest.pairs.len() + busiest.walls.len() && !state.balls.is_empty()
        {
            busiest = state.clone();
        }
    }
    Ok(busiest)
}

/// A step from `state`'s on, and before `limit`, in which something happens that evenly spread samples
/// would miss: the end of an arcade frame, or in a scene with few contacts the start of one.
fn next_event(model: &Arc<Model>, state: &State, limit: u64) -> Result<Option<u64>> {
    let mut steps = state.step..limit;
    if model.floor.as_ref().is_some_and(|floor| floor.arcade.is_some()) {
        return Ok(steps.find(|&step| model.frame_end(step, model.law.time_step).is_some()));
    }
    if !(state.pairs.is_empty() && state.walls.is_empty()) || state.balls.len() > FEW_BALLS {
        return Ok(None);
    }
    let mut scout = Reference::new(model.clone(), state);
    for step in steps {
        scout.step()?;
        if scout.has_contact() {
            return Ok(Some(step));
        }
    }
    Ok(None)
}

/// A fault in one ball shows only if that ball is in contact, so it strikes the most rubbed one.
fn aim_fault(tested: &mut dyn Stepper, state: &State) {
    let can_move = |id: u32| state.index_of(id).is_some_and(|index| !state.balls[index].fixed);
    let of_pairs = state.pairs.iter().map(|&([a, b], history)| (if can_move(a) { a } else { b }, history));
    let contacts = of_pairs.chain(state.walls.iter().map(|&(id, contact)| (id, contact.history)));
    let most_rubbed = contacts.max_by(|a, b| a.1.slide.abs().total_cmp(&b.1.slide.abs()));
    tested.aim_fault(most_rubbed.map_or(0, |(id, _)| id));
}

/// The larger of two errors, where a NaN is the largest of all.
fn worse(a: f64, b: f64) -> f64 {
    if a.is_nan() || b.is_nan() { f64::INFINITY } else { a.max(b) }
}
