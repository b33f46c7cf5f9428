//! The GPU stepper. The host sends ops ahead and hears of their outcome late, so it never waits
//! for a step. An op that needs the host halts the ones after it, and the host resumes from there.

mod abi;
mod buffers;
mod capacity;
mod download;
mod drawn;
mod machine;
mod page;
mod passes;
mod payload;
mod pipelines;
mod readback;
mod schedule;
mod speeds;
mod stages;
mod submit;
mod tables;
#[cfg(test)]
#[path = "../../../tests/inside/mod.rs"]
mod tests;
mod timing;
mod traffic;
mod upload;

use std::{collections::VecDeque, sync::Arc};

use abi::{Params, Report, Row, Widths};
use buffers::{Buffers, Lists};
pub use capacity::{binding_for, check_fit, most_balls};
use passes::Passes;
use schedule::{Planned, Schedule, Task};
use submit::Submission;
use timing::Timer;

use super::grids::{Census, room_for};
use super::{Backend, Change, Costs, Pace, Query, Readback, Stepper, runaway, units::radius_in_quanta};
use crate::model::{Body, Model};
use crate::state::{State, Tally, readout::Look};
use crate::{Error, ErrorKind, Result, base::device::Gpu, base::waiting::unless_blocked, contact::Law};

/// One submission runs while the next is encoded, and a third covers a late wake-up.
const IN_FLIGHT_WHEN_WAITING: usize = 3;
/// A frame's steps may take several submissions, and a few frames may be in flight.
const MOST_IN_FLIGHT: usize = 24;

/// What the GPU has been asked to do so far.
#[derive(Clone, Copy, Debug, Default)]
struct Counters {
    ball_steps: u64,
    dispatches: u64,
    rebuilds: u64,
    halts: u64,
    traffic: u64,
}

pub struct GpuStepper {
    gpu: Gpu,
    /// The model whose tables the GPU has, and what follows from it.
    written: Option<Arc<Model>>,
    written_law: Option<Law>,
    params: Params,
    constants: tables::Constants,
    buffers: Buffers,
    passes: Passes,
    schedule: Schedule,
    in_flight: VecDeque<Submission>,
    spare_reports: Vec<wgpu::Buffer>,
    /// The slots that each page is to have when it is next rebuilt.
    wanted_slots: Vec<u32>,
    /// How many balls are parts of bodies.
    parts: u64,
    census: Census,
    /// The bodies as they were at the start, in the order of their rows.
    bodies: Vec<Body>,
    /// The population, the sleepers and the tally at the upload. The GPU counts only what changes them.
    first_population: u64,
    first_asleep: u32,
    first_tally: Tally,
    /// The tally as of the last report.
    tally: Tally,
    readback: Readback,
    /// What was last drawn.
    look: Look,
    timer: Option<Timer>,
    fetch: download::Fetch,
    counters: Counters,
    /// Once the run has failed, every later call says why.
    failure: Option<Error>,
}

impl GpuStepper {
    /// Uploads the balls and compiles the shaders.
    pub fn new(gpu: Gpu, model: Arc<Model>, state: &State) -> Result<Self> {
        let mut stepper = Self::upload(gpu, model, state, (0, 1))?;
        stepper.compile_ahead(&stepper.schedule.done.model.clone());
        if !stepper.gpu.compiles_in_background {
            stepper.warm_up()?;
        }
        Ok(stepper)
    }

    /// Makes buffers with vacant places for at least so many `arrivals`, and the lists in at least so many pages.
    fn upload(gpu: Gpu, model: Arc<Model>, state: &State, (arrivals, pages): (u32, u32)) -> Result<Self> {
        let (balls, limits, cold) = (&state.balls, gpu.device.limits(), Widths::of(&model).cold);
        let needed = balls.len() + arrivals as usize;
        check_fit(&limits, needed, cold)?;
        let room = arrivals + room_for(&model, needed).min((most_balls(&limits, cold) - needed as u64) as u32);
        let census =
            Census::of(&model, balls.iter().map(|ball| radius_in_quanta(ball.radius, model.space.quantum)), room);
        let page_length = capacity::page_length(census.balls, capacity::pages_for(&limits, census.balls).max(pages));
        let parts = balls.iter().filter(|ball| ball.body.is_some()).count() as u64;
        let tables = tables::build(&model, &census, [state.bodies.len() as u32, parts as u32, page_length]);
        let records = upload::pack(&model, state, &tables.params, &tables.shape_rows)?;
        let buffers = gpu.guard(|| Buffers::new(&gpu, &tables.params, &records, state.step))?;
        Ok(Self {
            schedule: Schedule::new(model, state, census.balls),
            in_flight: VecDeque::new(),
            spare_reports: Vec::new(),
            wanted_slots: buffers.lists[0].iter().map(|page| page.slots).collect(),
            parts,
            census,
            bodies: state.bodies.clone(),
            first_population: balls.len() as u64,
            first_asleep: state.asleep() as u32,
            first_tally: state.tally.clone(),
            tally: state.tally.clone(),
            readback: Readback::default(),
            look: Look::default(),
            timer: None,
            fetch: Default::default(),
            counters: Counters::default(),
            failure: None,
            written: None,
            written_law: None,
            params: tables.params,
            constants: tables.constants,
            passes: Passes::default(),
            gpu,
            buffers,
        })
    }

    /// Moves into new buffers, and keeps the pipelines. Returns the old schedule.
    fn reallocate(&mut self, model: Arc<Model>, state: &State, arrivals: u32) -> Result<Schedule> {
        let pages = self.schedule.wants_pages.unwrap_or(self.params.pages() as u32);
        let new = Self::upload(self.gpu.clone(), model, state, (arrivals, pages))?;
        let old = std::mem::replace(self, new);
        (self.passes, self.readback, self.timer, self.counters) = (old.passes, old.readback, old.timer, old.counters);
        self.passes.unbind();
        Ok(old.schedule)
    }

    /// Some drivers compile a shader at its first dispatch, and that is set-up, not stepping. So
    /// each stage is dispatched once, halted, which changes nothing.
    pub fn warm_up(&mut self) -> Result<()> {
        self.set_halt(u32::MAX)?;
        let batch = [Task::Rebuild { skin: 0.0 }, Task::Step { is_last: true }].map(|task| self.schedule.plan(task));
        self.schedule.sent = self.schedule.done.clone();
        self.send(batch.into())?;
        self.in_flight[0].is_void = true;
        self.counters = Counters::default();
        self.set_halt(0)?;
        unless_blocked(self.work(Pace::Slice))
    }

    fn compile_ahead(&mut self, model: &Model) {
        if self.gpu.compiles_in_background {
            let constants = tables::constants(model);
            self.passes.pipelines.compile_ahead(&self.gpu, constants, &self.params);
        }
    }

    /// Whether work that need not be waited for is being held back, until its shaders are compiled.
    pub fn awaits_shaders(&self) -> bool {
        self.passes.pipelines.are_awaited()
    }

    fn set_halt(&self, halted_at: u32) -> Result<()> {
        // The two zeros clear the causes and the culprit.
        self.gpu.guard(|| self.gpu.queue.write_buffer(&self.buffers.world, 0, bytemuck::bytes_of(&[halted_at, 0, 0])))
    }

    pub fn gpu(&self) -> &Gpu {
        &self.gpu
    }

    /// The model and the step after all that has been sent.
    pub fn moment(&self) -> (Arc<Model>, u64) {
        (self.schedule.sent.model.clone(), self.schedule.sent.step)
    }

    /// Reads the reports that have arrived.
    fn land(&mut self) -> Result<()> {
        while let Some(sent) = self.in_flight.pop_front_if(|sent| sent.report.is_ready()) {
            let rows: Vec<Row> = sent.report.take(&self.gpu)?;
            self.spare_reports.push(sent.report.buffer);
            let mut rest = rows.as_slice();
            let [report, crossings, events, answer, of_machine] =
                sent.sections.map(|rows| rest.split_off(..rows).unwrap_or_default());
            let report: Report = bytemuck::pod_read_unaligned(bytemuck::cast_slice(report));
            if let Some(timer) = &mut self.timer {
                timer.add(&self.gpu, &sent.phases, &bytemuck::pod_collect_to_vec(rest));
            }
            if !sent.is_void {
                let ran = self.schedule.record(&sent.batch, &report);
                self.read_tally(&report, crossings);
                self.count(&report, ran, sent.batch[0].before.step);
                if !events.is_empty() {
                    self.read_events(report.events as usize, events, ran);
                }
                if let Some(Task::Ask(query)) = ran.last().map(|op| &op.task) {
                    self.read_answer(query, answer, of_machine);
                }
                if report.halted_at != 0 {
                    self.resume(&report)?;
                }
            }
        }
        Ok(())
    }

    /// Adds up what the ops which `ran` from some step on have cost. Sleepers are left out of the traffic as of the ball-steps.
    fn count(&mut self, report: &Report, ran: &[Planned], first_step: u64) {
        let (population, done) = (self.schedule.population, &self.schedule.done);
        let awake = population.saturating_sub(self.first_asleep.wrapping_add(report.asleep).into());
        let (widths, stages) = (Widths::of(&done.model), ran.iter().flat_map(|op| self.stages_of(&op.task)));
        let traffic: u64 = stages.map(|it| traffic::of(it, &self.params, report, widths, self.parts)).sum();
        self.counters.ball_steps += awake * (done.step - first_step);
        self.counters.traffic += (traffic as f64 * awake as f64 / population.max(1) as f64) as u64;
    }

    fn resume(&mut self, report: &Report) -> Result<()> {
        let (culprit, step) = (!report.culprit, self.schedule.done.step);
        if report.causes & abi::RAN_AWAY != 0 {
            return Err(runaway(culprit, step));
        }
        if report.causes & abi::CROWDED != 0 {
            return Err(upload::crowded(culprit, step));
        }
        self.counters.halts += 1;
        self.in_flight.iter_mut().for_each(|sent| sent.is_void = true);
        let (page_length, limits) = (self.params.page_length, self.gpu.device.limits());
        let needed = report
            .slots_listed
            .into_iter()
            .zip(report.histories_listed)
            .map(|(slots, kept)| page::room_for(slots, kept));
        for (wanted, used) in self.wanted_slots.iter_mut().zip(needed) {
            if report.causes & abi::OUT_OF_SLOTS != 0 && used > *wanted {
                match capacity::slots_for(&limits, page_length, used) {
                    Some(slots) => *wanted = slots,
                    None => self.schedule.wants_pages = Some(capacity::more_pages(&limits, &self.params, used)?),
                }
            }
        }
        self.gpu.guard(|| {
            // Only the spare lists can grow with nothing to copy. The others follow at their own halt.
            let spare = self.buffers.lists[self.schedule.done.banks.lists ^ 1].iter_mut();
            for (page, &wanted) in spare.zip(&self.wanted_slots).filter(|(page, wanted)| page.slots < **wanted) {
                *page = Lists::new(&self.gpu, page_length, wanted);
                self.passes.unbind();
            }
        })?;
        // This lands after the void submissions and before the next one.
        self.set_halt(0)?;
        // The halt has voided the picture of its frame, and the next frame's may go the same way.
        if !self.buffers.instances.is_empty() {
            self.send_instances()?;
        }
        Ok(())
    }

    fn send_up_to(&mut self, in_flight: usize) -> Result<()> {
        while self.schedule.has_unsent() && self.in_flight.len() < in_flight {
            let batch = self.schedule.next_batch(self.params.pages())?;
            if !batch.is_empty() {
                self.send(batch)?;
            } else if self.in_flight.is_empty() {
                self.schedule.catch_up();
                if let Some(arrivals) = self.schedule.lacks.or(self.schedule.wants_pages.map(|_| 0)) {
                    let (model, state) = (self.schedule.done.model.clone(), download::state(self)?);
                    let old = self.reallocate(model, &state, arrivals)?;
                    self.schedule.inherit(old);
                }
            } else {
                // The reports on their way may show that there is room after all.
                break;
            }
        }
        Ok(())
    }

    fn try_work(&mut self, pace: Pace) -> Result<()> {
        self.gpu.poll(None)?;
        self.land()?;
        if pace == Pace::Submit {
            // Moving into larger buffers takes the state. Where that cannot be waited for, the steps go on once it is here.
            return unless_blocked(self.send_up_to(if self.awaits_shaders() { 0 } else { MOST_IN_FLIGHT }));
        }
        self.send_up_to(IN_FLIGHT_WHEN_WAITING)?;
        if let Some(oldest) = self.in_flight.front() {
            oldest.report.wait(&self.gpu)?;
        }
        self.land()
    }

    /// Times the stages from now on, if the device can.
    pub fn start_timer(&mut self) -> Result<()> {
        self.timer = self.gpu.guard(|| Timer::new(&self.gpu))?;
        Ok(())
    }
}

impl Stepper for GpuStepper {
    fn backend(&self) -> Backend {
        Backend::Gpu
    }

    fn queue(&mut self, steps: u64) {
        self.schedule.target += steps;
    }

    fn change(&mut self, change: Change) -> Result<()> {
        if let Change::Model(model) = &change {
            self.compile_ahead(model);
        }
        if matches!(change, Change::Ask(Query::Watch { ids: None, .. })) {
            capacity::check_copy(
                &self.gpu.device.limits(),
                self.params.balls,
                Widths::of(&self.schedule.sent.model).rows(),
            )?;
        }
        self.schedule.add_change(change);
        self.failure.clone().map_or(Ok(()), Err)
    }

    fn cancel(&mut self) -> u64 {
        self.schedule.cancel()
    }

    fn restart(&mut self, model: Arc<Model>, state: &State) -> Result<()> {
        self.reallocate(model.clone(), state, 0)?;
        self.compile_ahead(&model);
        Ok(())
    }

    fn readback(&mut self) -> &mut Readback {
        &mut self.readback
    }

    fn finish(&mut self) -> Result<()> {
        while self.failure.is_some() || self.schedule.has_unsent() || !self.in_flight.is_empty() {
            self.work(Pace::Slice)?;
        }
        self.schedule.catch_up();
        Ok(())
    }

    fn work(&mut self, pace: Pace) -> Result<()> {
        if self.failure.is_none() {
            match self.try_work(pace) {
                Err(error) if error.kind() == ErrorKind::WouldBlock => return Err(error),
                outcome => self.failure = outcome.err(),
            }
        }
        self.failure.clone().map_or(Ok(()), Err)
    }

    fn pending(&self) -> u64 {
        self.schedule.target - self.schedule.done.step
    }

    fn population(&self) -> u64 {
        self.schedule.population
    }

    fn state(&mut self) -> Result<State> {
        self.finish()?;
        download::state(self)
    }

    fn costs(&self) -> Costs {
        let seconds = |index: usize| self.timer.as_ref().and_then(|timer| Some(timer.seconds?[index]));
        let Counters { ball_steps, dispatches, rebuilds, halts, traffic } = self.counters;
        Costs {
            bytes: self.buffers.bytes(),
            ball_steps,
            stages: timing::PHASES.into_iter().enumerate().map(|(index, name)| (name, seconds(index))).collect(),
            rebuilds: Some(rebuilds),
            halts: Some(halts),
            dispatches: Some(dispatches),
            traffic: Some(traffic),
        }
    }

    fn as_gpu(&mut self) -> Option<&mut GpuStepper> {
        Some(self)
    }
}
