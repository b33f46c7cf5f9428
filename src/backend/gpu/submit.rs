//! Turns a batch of planned ops into one submission.

use std::{mem::offset_of, sync::Arc};

use super::abi::{CROSSING_WORDS, MOST_EVENTS, Op, Report, Row, TABLES_AT, TOP_SPEEDS};
use super::schedule::{Cursor, Planned, Task};
use super::stages::{Dispatch, Stage};
use super::{GpuStepper, machine, payload, readback::answer_rows, tables, timing};
use super::{abi::row_bytes, buffers::OP_STRIDE};
use crate::{Result, backend::Query, base::waiting::Download, contact::Law, model::Model, model::sleep::SleepLimits};

const REBUILD: &[Stage] =
    &[Stage::Mark, Stage::Count, Stage::Scan, Stage::Scatter, Stage::Link, Stage::Carry, Stage::FindParts];

/// A submission whose report has not been read yet.
pub struct Submission {
    pub batch: Vec<Planned>,
    /// The phase of each timed pass.
    pub phases: Vec<usize>,
    pub report: Download,
    /// How many rows of the download hold the report, the crossings, the events, the answer and the machine. Timestamps follow.
    pub sections: [usize; 5],
    /// Whether it was sent after an op that then halted, and so did nothing.
    pub is_void: bool,
}

impl GpuStepper {
    pub(super) fn stages_of(&self, task: &Task) -> impl Iterator<Item = Stage> + use<'_> {
        let stages: &[Stage] = match task {
            Task::Step { .. } => &[Stage::Act, Stage::Step, Stage::MoveBodies],
            Task::Rebuild { .. } => REBUILD,
            Task::Emit(_) => &[Stage::Block, Stage::Admit],
            Task::Add(_) => &[Stage::Admit],
            Task::Edit(_) | Task::Wake => &[Stage::Edit],
            Task::Ask(Query::Watch { .. }) => &[Stage::Seat, Stage::Watch],
            Task::Ask(Query::Pick { .. }) => &[Stage::Pick],
            Task::Ask(Query::Measure | Query::Sample) => &[Stage::Gauge, Stage::Measure],
            Task::Ask(Query::Survey) => &[Stage::Seat, Stage::Survey],
            Task::Rescale(_) => &[Stage::Seat, Stage::Rescale],
            Task::Instances => &[Stage::Instances, Stage::Strokes],
            Task::Readouts(_) => &[Stage::Seat, Stage::Readouts],
        };
        stages.iter().copied().filter(|stage| stage.is_needed(&self.params))
    }

    /// Makes an op's record, and appends its rows to the submission's `payload`.
    fn op(&self, planned: &Planned, payload: &mut Vec<Row>) -> Op {
        let Cursor { model, step, .. } = &planned.before;
        let (dt, quantum) = (model.law.time_step, model.space.quantum);
        let mut op = Op {
            tag: planned.tag,
            step: *step as u32,
            skin: (planned.after.skin / quantum) as f32,
            is_last_on_lists: planned.after.lacks_lists().into(),
            ends_frame: model.frame_end(*step, dt).is_some().into(),
            payload_at: self.params.payload_at + payload.len() as u32,
            steps_all: (*step < planned.before.disturbed_until).into(),
            shared_drift_x: (planned.after.shared_drift.x / quantum) as f32,
            shared_drift_y: (planned.after.shared_drift.y / quantum) as f32,
            ..Op::default()
        };
        if let Some(SleepLimits { speed, change, is_bedtime }) = model.sleep_limits(*step, dt) {
            (op.calm_speed, op.most_change, op.is_bedtime) =
                (speed.powi(2) as f32, change.powi(2) as f32, is_bedtime.into());
        }
        op.count = payload::load(planned, payload) as u32;
        if !model.walls.live.is_empty() {
            let walls = model.walls_at(*step);
            (op.live_at, op.wall_travel) =
                (self.params.payload_at + payload.len() as u32, (walls.top_speed * dt / quantum) as f32);
            payload.push([walls.live.len() as u32; 4]);
            payload.extend(walls.live.iter().flat_map(|piece| tables::piece_rows(piece, model)));
        }
        op
    }

    /// Writes a model's tables. They land between the submissions so far and the next.
    fn write_tables(&mut self, model: &Arc<Model>) {
        let sizes = [self.params.bodies, self.parts as u32, self.params.page_length];
        let tables = tables::build(model, &self.census, sizes);
        if self.buffers.fit(&self.gpu, tables.params.payload_at as usize, 0) || tables.constants != self.constants {
            self.passes.unbind();
        }
        self.gpu.queue.write_buffer(&self.buffers.world, TABLES_AT, bytemuck::cast_slice(&tables.rows));
        (self.params, self.constants, self.written) = (tables.params, tables.constants, Some(model.clone()));
        self.written_law = None;
    }

    /// Writes a law, and the parameters with its step, unless the GPU has them.
    fn write_law(&mut self, law: Law) {
        if self.written_law.replace(law) != Some(law) {
            self.params.time_step = law.time_step as f32;
            self.gpu.queue.write_buffer(&self.buffers.params, 0, bytemuck::bytes_of(&self.params));
            self.gpu.queue.write_buffer(&self.buffers.law, 0, bytemuck::bytes_of(&law.packed()));
        }
    }

    /// Writes the tables, the payload and the records that a batch needs. Returns its dispatches, each with its record.
    fn write_ops(&mut self, batch: &[Planned]) -> Vec<(Dispatch, usize)> {
        let model = &batch[0].before.tabled;
        if !self.written.as_ref().is_some_and(|written| Arc::ptr_eq(written, model)) {
            self.write_tables(model);
        }
        let mut payload = Vec::new();
        let ops = Vec::from_iter(batch.iter().map(|planned| self.op(planned, &mut payload)));
        let payload_at = self.params.payload_at as usize;
        if self.buffers.fit(&self.gpu, payload_at + payload.len(), answer_rows(batch, &self.params)) {
            self.passes.unbind();
            self.write_tables(model);
        }
        self.write_law(batch[0].before.model.law);
        if !payload.is_empty() {
            self.gpu.queue.write_buffer(
                &self.buffers.world,
                TABLES_AT + row_bytes(payload_at),
                bytemuck::cast_slice(&payload),
            );
        }

        let (mut records, mut dispatches, pages) = (Vec::new(), Vec::new(), self.params.pages());
        for (planned, op) in batch.iter().zip(ops) {
            let (banks, first_record) = (planned.before.banks, records.len() / OP_STRIDE);
            for dispatch in
                Vec::from_iter(self.stages_of(&planned.task).flat_map(|stage| stage.dispatches(banks, pages)))
            {
                let Dispatch { page, old_page, .. } = dispatch;
                let record = first_record + old_page * pages + page;
                if record == records.len() / OP_STRIDE {
                    // A rebuild reads the old lists only to carry the histories over.
                    let read_page = if matches!(planned.task, Task::Rebuild { .. }) { old_page } else { page };
                    let (lists, [page, old_page]) = (&self.buffers.lists, [page, old_page].map(|it| it as u32));
                    let (slots, new_slots) =
                        (lists[banks.lists][read_page].slots, lists[banks.lists ^ 1][dispatch.page].slots);
                    records.extend(bytemuck::bytes_of(&Op { page, old_page, slots, new_slots, ..op }));
                    records.resize((record + 1) * OP_STRIDE, 0);
                }
                self.passes.prepare(&self.gpu, &self.buffers, &self.constants, dispatch);
                dispatches.push((dispatch, record));
            }
        }
        self.gpu.queue.write_buffer(&self.buffers.ops, 0, &records);
        dispatches
    }

    /// Submits a batch, which must not be empty.
    pub(super) fn send(&mut self, batch: Vec<Planned>) -> Result<()> {
        if batch.iter().any(|op| !matches!(op.task, Task::Instances | Task::Readouts(_))) {
            self.fetch = Default::default();
        }
        let gpu = self.gpu.clone();
        let sent = gpu.guard(|| self.encode_and_submit(batch))?;
        self.in_flight.push_back(sent);
        Ok(())
    }

    fn encode_and_submit(&mut self, batch: Vec<Planned>) -> Submission {
        let dispatches = self.write_ops(&batch);
        self.counters.dispatches += dispatches.len() as u64;

        let mut encoder = self.gpu.device.create_command_encoder(&Default::default());
        encoder.clear_buffer(&self.buffers.world, offset_of!(Report, top_speeds) as u64, Some(4 * TOP_SPEEDS as u64));
        let (has_listener, answer) =
            (self.params.payload_at > self.params.events_at, answer_rows(&batch, &self.params));
        let moves_balls =
            batch.iter().any(|it| matches!(it.task, Task::Step { .. } | Task::Emit(_) | Task::Add(_) | Task::Edit(_)));
        if has_listener {
            encoder.clear_buffer(&self.buffers.world, offset_of!(Report, events) as u64, Some(4));
        }
        if answer > 0 {
            encoder.clear_buffer(&self.buffers.answers, 0, Some(row_bytes(answer)));
        }
        let mut phases = Vec::new();
        // A pass ends where the cells must be cleared, and for the timer where the phase changes.
        let is_timed = self.timer.is_some();
        let share_pass = |a: Stage, b: Stage| b != Stage::Count && !(is_timed && timing::phase(a) != timing::phase(b));
        for run in dispatches.chunk_by(|a, b| share_pass(a.0.stage, b.0.stage)) {
            if run[0].0.stage == Stage::Count {
                encoder.clear_buffer(&self.buffers.sort, 0, Some(4 * u64::from(self.params.ranks_at)));
                self.counters.rebuilds += 1;
            }
            let timestamp_writes = self.timer.as_ref().map(|timer| timer.around_pass(phases.len()));
            let mut pass = encoder.begin_compute_pass(&wgpu::ComputePassDescriptor { label: None, timestamp_writes });
            for &(dispatch, op) in run {
                self.passes.dispatch(&mut pass, &self.params, dispatch, op);
            }
            phases.push(timing::phase(run[0].0.stage));
        }

        let sections = [
            size_of::<Report>() / size_of::<Row>(),
            self.params.sensor_count as usize * CROSSING_WORDS / 4,
            if has_listener && moves_balls { 2 * MOST_EVENTS } else { 0 },
            answer,
            if let Some(Task::Ask(query)) = batch.last().map(|it| &it.task) {
                machine::rows_for(query, &self.params)
            } else {
                0
            },
        ];
        let (head, end) = (row_bytes(sections[0] + sections[1]), row_bytes(sections.iter().sum()));
        let size = (end + self.timer.as_ref().map_or(0, |_| 8 * u64::from(timing::QUERIES))).next_power_of_two();
        let spare = self.spare_reports.iter().position(|spare| spare.size() == size);
        let usage = wgpu::BufferUsages::MAP_READ | wgpu::BufferUsages::COPY_DST;
        let report =
            spare.map_or_else(|| self.gpu.buffer("report", size, usage), |at| self.spare_reports.swap_remove(at));
        let (world, events_at) = (&self.buffers.world, TABLES_AT + row_bytes(self.params.events_at as usize));
        let [answer_at, machine_at] = [3, 4].map(|section| row_bytes(sections[..section].iter().sum()));
        let copies = [
            (world, 0, 0..head),
            (world, events_at, head..answer_at),
            (&self.buffers.answers, 0, answer_at..machine_at),
            (&self.buffers.bodies, row_bytes(self.params.machine_at as usize), machine_at..end),
        ];
        for (source, offset, range) in copies.into_iter().filter(|(.., range)| !range.is_empty()) {
            encoder.copy_buffer_to_buffer(source, offset, &report, range.start, range.end - range.start);
        }
        match &self.timer {
            Some(timer) => timer.copy_out(&mut encoder, phases.len(), &report, end),
            None => phases.clear(),
        }
        let submission = self.gpu.submit(encoder);
        Submission { batch, phases, sections, report: Download::start(report, submission), is_void: false }
    }
}
