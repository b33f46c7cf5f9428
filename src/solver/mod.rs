//! Sets the stiffness and the step while a run goes on, so that users need not. `docs/solver.md` gives the rule.
//!
//! Every so many steps there is a *tick*. A survey of the state is asked for, and the law is set from surveys that were asked
//! for some ticks before. So the result does not depend on when an answer arrives, and a GPU need not be waited for. What the
//! host does itself, such as a kick, it tells the solver at once.

mod fineness;
mod hertz;
mod needs;
mod news;
pub mod stability;
mod warnings;

use std::f64::consts::TAU;

pub use fineness::LEAST_SPEED;
use needs::Needs;
pub use needs::{LOAD_PER_DEPTH, Rules};
pub use warnings::Trouble;

use crate::contact::Law;
use crate::model::Model;
use crate::state::control::{Control, Forecast, Tick};
use crate::state::survey::Survey;

/// A survey is acted on this many ticks after it was asked for. That is some frames, so it has arrived by then.
const LAG: usize = 4;
/// This many surveys are looked at together, so that one moment's chance changes nothing.
const WINDOW: usize = 4;
/// A tick is about a frame. A survey costs about a step, so a tick has enough steps to pay for it; and it has few enough that
/// the short steps of a very fast ball soon end once that has gone.
const TICK_SECONDS: f64 = 1.0 / 60.0;
const TICK_STEPS: [f64; 2] = [32.0, 512.0];
/// Ω rises once impacts need this many times as much, or loads that many. It falls once it is this many times what both need.
const IMPACT_SLACK: f64 = 1.15;
const LOAD_SLACK: f64 = 1.06;
const FALL_SLACK: f64 = 1.15;
/// Any change takes a little energy from the bounces that are under way. Below this damping ratio, which is a restitution of 0.97,
/// that would show. So the slack for impacts, and for a fall, is then wide enough that a gas's own ups and downs change nothing.
const ELASTIC: f64 = 0.01;
const ELASTIC_SLACKS: [f64; 2] = [1.7, 2.0];
/// Contacts keep their forces through a fall of the stiffness down to this share. Under a far higher stiffness, much of a force
/// may be rounding, and keeping it would make energy.
pub const STEEPEST_KEPT_FALL: f64 = 1.0 / 400.0;
/// Among few balls, walls are soft for the sake of their bounces. Once a contact is pressed by this many radii, they are so no more.
const SOFT_WALL_DEPTH: f64 = 0.05;
/// For this many ticks after a squeeze, a fast ball is only kept from passing through others.
const WARY_TICKS: u32 = 32;
/// While Ω falls, a pile sinks by this share of its final overlap in the time that creep takes. Faster would make it heave.
const SINKING: f64 = 0.15;

impl Control {
    /// The surveys that may be acted on. Later ones may have arrived too, but that is chance.
    fn known(&self) -> impl Iterator<Item = &Tick> + Clone {
        self.ticks.iter().take(self.ticks.len().saturating_sub(LAG).max(1))
    }

    pub fn receive(&mut self, step: u64, survey: Survey) {
        self.ticks
            .iter_mut()
            .filter(|it| it.step == step && it.survey.is_none())
            .for_each(|it| it.survey = Some(survey));
    }

    /// Whether the survey that the next tick acts on has arrived.
    pub fn is_ready(&self) -> bool {
        self.ticks.len().checked_sub(LAG).is_none_or(|index| self.ticks[index].survey.is_some())
    }

    /// Sets the law at the first step, from a survey of that state.
    pub fn begin(&mut self, rules: Rules, step: u64, survey: Survey) {
        self.ticks = [Tick { step, survey: Some(survey), ..Tick::default() }].into();
        self.expect_change(rules.model, step);
        if rules.solver.is_hertz {
            self.follow_hertz(rules);
            return;
        }
        let needs = Needs::of(self, rules, step);
        (self.frequency, self.forecast.frequency) = (needs.all(), needs.all());
        self.law = self.fitting_law(rules, &needs);
    }

    /// Once it has begun, takes on the Ω under which a loaded state was saved, in place of the forecast's. Another would make a pile swell or sink.
    pub fn go_on_at(&mut self, rules: Rules, frequency: f64, survey: Survey) {
        if rules.solver.is_hertz {
            return;
        }
        (self.ticks[0].frequency, self.ticks[0].survey) = (frequency, Some(survey));
        (self.frequency, self.forecast) = (frequency, Forecast { frequency, until: 0.0 });
        self.has_firm_walls = survey.deepest > SOFT_WALL_DEPTH;
        self.for_load = Needs::of(self, rules, 0).load.min(frequency);
        let needs = Needs::of(self, rules, 0);
        self.law = self.fitting_law(rules, &needs);
        self.rise(rules, &needs, IMPACT_SLACK);
    }

    /// Notes that a survey has been asked for at this step, and looks at the law again.
    pub fn tick(&mut self, rules: Rules, step: u64) -> Option<Trouble> {
        let seconds = self.ticks.back().map_or(0, |last| step.saturating_sub(last.step)) as f64 * self.law.time_step;
        self.ticks.push_back(Tick { step, frequency: self.frequency, ..Tick::default() });
        self.ticks.drain(..self.ticks.len().saturating_sub(LAG + WINDOW));
        (self.kicks, self.hardest_kick) = Default::default();
        self.expect_setting(rules.model, step);
        if rules.solver.is_hertz {
            return self.follow_hertz(rules);
        }

        let needs = Needs::of(self, rules, step);
        self.note_load(&needs, seconds, rules.model.time_at(step));
        let [impact_slack, fall_slack] = if self.is_elastic() { ELASTIC_SLACKS } else { [IMPACT_SLACK, FALL_SLACK] };
        self.is_falling |= self.frequency > fall_slack * needs.all();
        self.is_falling &= self.frequency > needs.all();
        // The overlap under a load goes as 1/Ω². A pile that has not yet swollen to a high Ω can go back without moving.
        let compliance = self.frequency.powi(-2);
        let crept = if self.law.creep_rate > 0.0 { (0.5 * self.law.creep_rate * seconds).min(1.0) } else { 1.0 };
        self.compliance = compliance.max(self.compliance + (compliance - self.compliance) * crept);
        if self.is_falling {
            let from =
                if compliance > 2.0 * STEEPEST_KEPT_FALL * self.compliance { self.compliance } else { compliance };
            let sinking = SINKING * seconds * self.creep_rate(&needs) / needs.load.min(needs.rest).powi(2);
            self.frequency = (from + sinking).powf(-0.5).max(needs.all());
        }
        self.has_firm_walls |= needs.outlook.deepest > SOFT_WALL_DEPTH;
        self.rise(rules, &needs, impact_slack);
        let is_packed = needs.outlook.pairs >= 0.5 * needs.outlook.balls;
        self.squeezed_ticks = if needs.is_squeezed && is_packed { self.squeezed_ticks.saturating_add(1) } else { 0 };
        self.wary_ticks = if needs.is_squeezed { WARY_TICKS } else { self.wary_ticks.saturating_sub(1) };
        Trouble::of(self, rules, &needs)
    }

    /// A pile that has landed heaves for a while, and a stiffness that followed its load would keep it heaving. So the load
    /// counts by its mean over a whole period of that motion.
    fn note_load(&mut self, needs: &Needs, seconds: f64, now: f64) {
        let [span, integral] =
            [self.period[0] + seconds, self.period[1] + seconds * needs.load.min(needs.most_load).powi(2)];
        self.period = [span, integral];
        if span * self.creep_rate(needs) >= TAU {
            self.for_load = if now > self.forecast.until { (integral / span).sqrt() } else { self.for_load };
            self.period = [0.0; 2];
        }
    }

    /// Looks at the law again at once, after the host has changed something. Ω can only rise here.
    pub fn hasten(&mut self, rules: Rules, step: u64) -> Option<Trouble> {
        self.has_news = false;
        if rules.solver.is_hertz {
            return self.follow_hertz(rules);
        }
        let needs = Needs::of(self, rules, step);
        self.rise(rules, &needs, IMPACT_SLACK);
        Trouble::of(self, rules, &needs)
    }

    fn rise(&mut self, rules: Rules, needs: &Needs, impact_slack: f64) {
        if needs.impact() > impact_slack * self.frequency || needs.lasting_load() > LOAD_SLACK * self.frequency {
            self.frequency = needs.impact().max(needs.lasting_load()).max(self.frequency);
        }
        self.crowd = self.crowd.max(needs.outlook.balls);
        let (old, new) = (self.law, self.fitting_law(rules, needs));
        let is_within = |new: f64, old: f64, factor: f64| new <= factor * old && old <= factor * new;
        // A new law costs a pass over the contacts, so the old one stays while it is nearly as good.
        let is_as_good = new.frequency == old.frequency
            && is_within(new.stiffness, old.stiffness, if new.frequency > 0.0 { 1.001 } else { 1.0 })
            && is_within(new.creep_rate, old.creep_rate, 1.5)
            && (0.85..=1.001).contains(&(old.time_step / new.time_step))
            && is_within(new.wall_share, old.wall_share, 1.5)
            && old.friction_damping <= 1.001 * new.friction_damping;
        self.law = if is_as_good { old } else { new };
    }

    /// Creep relaxes at the pace of a pile's slowest mode, which is where it damps most.
    fn creep_rate(&self, needs: &Needs) -> f64 {
        if needs.ringing_of_pile > 0.0 { needs.ringing_of_pile } else { self.frequency }
    }

    fn fitting_law(&self, rules: Rules, needs: &Needs) -> Law {
        let (Rules { solver, model }, Needs { outlook, radius, .. }) = (rules, needs);
        let stiffness = 0.5 * self.frequency.powi(2) * needs.softest_mass;
        // An overlap is eased if its spring would give a ball a quarter of the top speed, and no pile at rest would be so deep.
        let at_rest = 2.0 * solver.overlap * radius * (needs.rest / self.frequency).min(1.0).powi(2);
        let deep_overlap = at_rest.max(0.35 * outlook.speed.max(LEAST_SPEED * radius) / self.frequency);
        // With a stiffness that the user does not know, any overlap could throw apart two balls that are meant to stick.
        let (pull, weight) = (self.hardest.cohesion * radius, needs.softest_mass * model.gravity.length());
        let deep_overlap = if self.unit_mass.is_none() && pull > 0.5 * weight { 0.0 } else { deep_overlap };
        // Creep would make a pile swell to a stiffness that a passing fast ball has called for.
        let slowing = (needs.calm / self.frequency).powi(2).clamp(0.03, 1.0);
        let [for_joints, _] = model.machine.longest_steps(model.steady_pull() + self.body_thrust);
        let time_step = (needs.phase / (self.frequency * needs.ringing)).min(for_joints);
        Law {
            stiffness,
            tangential_stiffness: solver.tangential_ratio * stiffness,
            frequency: if self.unit_mass.is_some() { 0.0 } else { self.frequency },
            friction_damping: needs.friction_damping,
            wall_share: needs.wall_share,
            resting_share: if self.creeps(rules) { 0.5 } else { 1.0 },
            creep_rate: if self.creeps(rules) { slowing * self.creep_rate(needs) } else { 0.0 },
            time_step,
            deep_overlap: deep_overlap.min(0.5 * radius),
            parting_speed: parting_speed(model, *radius, time_step),
            // Twice the ball's weight.
            buried_drag: if self.unit_mass.is_some() {
                0.0
            } else {
                2.0 * model.gravity.length() / self.frequency.powi(2)
            },
            ..self.law
        }
    }

    /// Creep is there to calm piles, so by default only gravity turns it on.
    pub fn creeps(&self, Rules { solver, model }: Rules) -> bool {
        solver
            .creep
            .unwrap_or(self.unit_mass.is_none() && (model.gravity != glam::DVec2::ZERO || model.field_pull() > 0.0))
    }

    /// Sets the next tick, and returns the law for the steps until then. Under the arcade rule, those end on its frames.
    pub fn schedule(&mut self, model: &Model, step: u64) -> Law {
        let ([fewest, most], mut time_step) = (TICK_STEPS, self.law.time_step);
        let seconds = if self.law.is_hertz { self.hertz_tick() } else { TICK_SECONDS };
        let mut steps = (seconds / time_step).round().clamp(fewest, most);
        if let Some(arcade) = model.floor.as_ref().and_then(|floor| floor.arcade) {
            let (frame, now) = (1.0 / arcade.frame_rate, model.time_at(step));
            let per_frame = (frame / time_step).ceil();
            time_step = frame / per_frame;
            let left = frame * ((now + 1e-3 * time_step) / frame).floor() + frame - now;
            let to_its_end = (left / time_step - 1e-3).ceil().max(1.0);
            if to_its_end <= most {
                let is_in_step = (left / time_step - to_its_end).abs() < 1e-6;
                let more_frames = if is_in_step { ((fewest - to_its_end) / per_frame).ceil().max(0.0) } else { 0.0 };
                steps = to_its_end + more_frames * per_frame;
                time_step = if is_in_step { time_step } else { left / to_its_end };
            }
        }
        self.next_tick = step + (steps as u64).max(1);
        Law { time_step, ..self.law }
    }
}

/// Easing moves at five radii a second. Under gravity it is far slower than a fall, so that a pile yields and is not thrown up.
fn parting_speed(model: &Model, radius: f64, time_step: f64) -> f64 {
    let gravity = model.gravity.length();
    let speed = if gravity > 0.0 { (0.2 * (gravity * radius).sqrt()).max(0.5 * radius) } else { 5.0 * radius };
    stability::whole_grains(speed, model, time_step)
}
