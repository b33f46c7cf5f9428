//! All that the user can change in the viewer, and how a frame moves it on.

mod building;
mod commands;
mod device;
mod obeying;
mod saving;
mod scenes;
mod unsaved;

use std::path::PathBuf;

use web_time::Instant;

pub use commands::{Action, Command};
use trundle::internal::{AdapterChoice, Gpu, IS_BROWSER};
use trundle::{Backend, Coloring, Result};
pub use unsaved::Question;

use super::loading::{LoadRequest, Loading, Machine, Source};
use super::run::{Demand, Run};
use super::trials::Trial;
use super::workshop::{Workshop, hand::Hand};
use super::{Plan, gestures::Pointer, host::SpareCopy, instruments::Instruments, recording::Recording, view::View};

/// Simulated seconds in a real one.
pub const SPEEDS: [f64; 11] = [0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1.0, 2.0, 5.0, 10.0, f64::INFINITY];
const REAL_TIME: usize = 6;

pub struct Notice {
    pub text: String,
    /// An error stays until it is dismissed, or put right.
    pub is_error: bool,
    pub since: Instant,
}

pub struct ViewerState {
    pub run: Run,
    /// How many runs came before this one.
    pub runs: u64,
    pub instruments: Instruments,
    pub recording: Option<Recording>,
    pub view: View,
    pub pointer: Pointer,
    /// This is there from the first time that the scene is built on, and stays while it plays.
    pub workshop: Option<Workshop>,
    pub is_building: bool,
    pub hand: Hand,
    /// The file that the workshop last wrote.
    pub last_built: Option<PathBuf>,
    /// How many of the run's changes the workshop has seen, and whether the last was a slider's.
    changes_taken: Option<u64>,
    is_sliding: bool,
    pub question: Option<Question>,
    pub trial: Option<Trial>,
    pub backup: unsaved::Backup,
    pub coloring: Coloring,
    pub loading: Option<Loading>,
    /// What to load once that is done.
    next_request: Option<(Source, LoadRequest)>,
    pub notice: Option<Notice>,
    /// What to say once the scene that is loading is there.
    note: Option<String>,
    pub is_paused: bool,
    /// An index into [`SPEEDS`].
    pub speed: usize,
    pub shows_plots: bool,
    /// Whether the type is large, for a class.
    pub is_projected: bool,
    pub compares: bool,
    pub backend: Backend,
    pub adapter: AdapterChoice,
    /// This is `None` only while the window moves to another adapter.
    gpu: Option<Gpu>,
    pub wanted_adapter: Option<wgpu::AdapterInfo>,
    pub wants_screenshot: bool,
    pub is_closing: bool,
    /// The simulated seconds of the last frame that had any.
    frame_seconds: f64,
    tell: fn(&str),
}

impl ViewerState {
    pub fn open(
        Plan { source, may_shrink, backend, adapter, paused, has_timeline, coloring, tell, .. }: Plan,
        gpu: &Gpu,
    ) -> Result<Self> {
        let run = Run::of(
            LoadRequest::Open { may_shrink }
                .fill(source, &Machine { gpu: gpu.clone(), backend, adapter: adapter.clone() })?,
            has_timeline,
        )?;
        let mut state = Self {
            view: View::of(run.scene.view()),
            workshop: run.source.draft.clone().map(|draft| Workshop::new(draft, true)),
            run,
            runs: 0,
            instruments: Instruments::default(),
            recording: None,
            pointer: Pointer::default(),
            is_building: false,
            hand: Hand::default(),
            last_built: None,
            changes_taken: None,
            is_sliding: false,
            question: SpareCopy::left_behind().map(Question::Recover),
            trial: None,
            backup: Default::default(),
            coloring,
            loading: None,
            next_request: None,
            notice: None,
            note: None,
            is_paused: paused,
            speed: REAL_TIME,
            shows_plots: false,
            is_projected: false,
            compares: false,
            backend,
            adapter,
            gpu: Some(gpu.clone()),
            wanted_adapter: None,
            wants_screenshot: false,
            is_closing: false,
            frame_seconds: 1.0 / 60.0,
            tell,
        };
        state.pass_on_warnings();
        Ok(state)
    }

    pub fn machine(&self) -> Machine {
        let gpu = self.gpu.clone().expect("there is a GPU while there is a window");
        Machine { gpu, backend: self.backend, adapter: self.adapter.clone() }
    }

    pub fn say(&mut self, text: String, is_error: bool) {
        (self.tell)(&if is_error { format!("error: {text}") } else { text.clone() });
        self.notice = Some(Notice { text, is_error, since: Instant::now() });
    }

    pub fn report(&mut self, outcome: Result<()>) {
        if let Err(error) = outcome {
            self.say(error.to_string(), true);
        }
    }

    fn pass_on_warnings(&mut self) {
        let all = self.run.simulation.warnings();
        let told = std::mem::replace(&mut self.run.warnings_told, all.len());
        let warnings = Vec::from_iter(all.iter().skip(told).map(|warning| format!("warning: {warning}")));
        if !warnings.is_empty() {
            self.say(warnings.join("\n"), false);
        }
    }

    /// Whether the workshop has made another scene of it.
    pub fn is_rebuilt(&self) -> bool {
        self.run.source.draft.as_ref().is_some_and(|draft| draft.is_rebuilt)
    }

    /// A scene that is loading gets the machine to itself, since it may be timing it.
    pub fn is_still(&self) -> bool {
        self.is_paused
            || self.loading.is_some()
            || self.question.is_some()
            || self.trial.is_some()
            || self.run.failure.is_some()
    }

    /// Lets the chosen tool work, and moves time on by a frame. Only a failure of the device is passed on.
    pub fn advance(&mut self) -> Result<()> {
        if !self.is_paused {
            let stopped = self.stop_building();
            self.report(stopped);
        }
        let is_still = self.is_still();
        if self.run.failure.is_none() {
            let worked = self.pointer.work(&mut self.run, &self.view, (!is_still).then_some(self.frame_seconds));
            self.report(worked);
        }
        let speed = if is_still { 0.0 } else { SPEEDS[self.speed] };
        let demand = Demand { speed, measures: self.shows_plots, compares: self.compares };
        if let Some(seconds) = self.run.attempt(|run| run.advance(demand))?.filter(|&it| it > 0.0) {
            self.frame_seconds = seconds;
            // Flat out has no speed of its own, so its film has the one that the machine manages.
            let speed = if speed.is_finite() { speed } else { self.run.pacing.reading.map_or(speed, |[it, _]| it) };
            self.recording.iter_mut().for_each(|recording| recording.seconds += (seconds / speed).min(1.0));
        }
        self.pass_on_warnings();
        // A browser may take the GPU away at any time, and what has been done by hand is to outlast that.
        if IS_BROWSER && self.run.simulation.backend() == Backend::Gpu && self.pointer.gesture().is_none() {
            self.run.attempt(|run| run.keep_changes(is_still))?;
        }
        let kept = self.take_in_changes().and_then(|()| if self.is_closing { Ok(()) } else { self.back_up() });
        self.report(kept);
        match self.run.selection() {
            Some(selection) if self.view.follows => {
                (self.view.camera.center, self.view.framed) =
                    (selection.center() + selection.drift(&self.run.simulation), None);
            }
            _ => self.view.follows = false,
        }

        Ok(())
    }

    /// How fast it is going, in words.
    pub fn pace(&self) -> String {
        let (simulation, time) = (&self.run.simulation, self.run.simulation.time());
        match self.run.pacing.reading {
            _ if self.run.failure.is_some() => "stopped".into(),
            _ if self.loading.is_some() => "loading".into(),
            _ if self.is_building => "building".into(),
            _ if self.is_paused => format!("paused at {time:.4} s, step {}", simulation.steps()),
            Some([factor, frame_rate]) => {
                let digits = if factor < 0.1 { 3 } else { 2 };
                format!("{factor:.digits$}x real time, {frame_rate:.0} frames/s, {:.0} s", time.floor())
            }
            None => "starting".into(),
        }
    }
}
