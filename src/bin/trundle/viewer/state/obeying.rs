//! What each command does.

use trundle::{Backend, Coloring, Result};

use super::{Command, Question, SPEEDS, ViewerState};
use crate::viewer::loading::{LoadRequest, Machine, Source};
use crate::viewer::trials::Trial;
use crate::viewer::{host, workshop::making};

/// How far the Step button goes at full speed, in seconds.
const FRAME: f64 = 0.02;

impl ViewerState {
    pub fn obey(&mut self, command: Command) {
        if !matches!(command, Command::Set(_)) {
            let taken = self.take_in_changes();
            self.report(taken);
        }
        if self.would_lose_work(&command) {
            self.question = Some(Question::Discard(command))
        } else {
            self.insist(command)
        }
    }

    pub(super) fn execute(&mut self, command: Command) -> Result<()> {
        if matches!(command, Command::Step | Command::Frame) {
            self.stop_building()?;
        }
        let (source, setting) = (self.run.source.clone(), || Box::new(self.run.simulation.scene().clone()));
        let written = Source { setting: None, draft: None, ..source.clone() };
        let frame = SPEEDS[self.speed].min(1.0) * FRAME;
        match command {
            Command::Open(name) => self.load(Source::named(name), LoadRequest::Open { may_shrink: true }),
            Command::Resize(balls) => {
                self.load(Source { balls: Some(balls), ..written }, LoadRequest::Resize(setting()))
            }
            Command::Restart | Command::Reload if self.is_building && !self.leaves_scene(&command) => {}
            Command::Reload if source.is_untitled() => self.execute(Command::Restart)?,
            Command::Restart if self.run.has_misfits() && self.workshop.is_some() => self.load_draft(),
            // A file that has been saved over, or is broken now, is the scene that the user means.
            Command::Restart
                if source.draft.is_some() || self.run.stamp_now().is_none_or(|stamp| Some(stamp) == self.run.stamp) =>
            {
                self.load(
                    source,
                    LoadRequest::Restart { stamp: self.run.stamp, scene: self.run.scene.clone(), setting: setting() },
                )
            }
            Command::Restart | Command::Reload => self.load(written.sized_as(&self.run.scene), LoadRequest::Reload),
            Command::Override(overrides) => self.load(Source { overrides, ..written }, LoadRequest::Reload),
            Command::Frame if frame > self.run.simulation.time_step() => {
                self.is_paused = true;
                self.run.attempt(|run| run.go_on()?.advance(frame))?;
                self.recording.iter_mut().for_each(|recording| recording.seconds += FRAME);
            }
            Command::Step | Command::Frame => {
                self.is_paused = true;
                self.run.attempt(|run| run.go_on()?.step(1))?;
            }
            Command::Rewind(time) => {
                self.is_paused = true;
                self.run.rewind(time)?;
            }
            Command::Back => {
                let now = self.run.simulation.time();
                let before = self.run.timeline.times().rfind(|&time| time < now);
                before.map_or(Ok(()), |time| self.execute(Command::Rewind(time)))?;
            }
            Command::Set(scene) => self.run.edit().set_scene((*scene)?)?,
            Command::UseBackend(backend) => {
                let balls = self.run.scene.expected_balls().max(self.run.balls() as usize);
                self.run.move_to(&Machine { backend, ..self.machine() }.opened(balls))?;
                self.backend = backend;
            }
            Command::Color(mode, has_chains) => {
                let kept = Some(std::mem::take(&mut self.coloring)).filter(|old| old.mode() == mode);
                self.coloring = kept.unwrap_or(Coloring::new(mode)).with_chains(has_chains);
            }
            Command::Save(path) => self.save(&path)?,
            Command::SaveBuilt(path) => self.save_built(&path)?,
            Command::New { is_table } => {
                self.load(Source::untitled(making::empty(is_table)?), LoadRequest::Adopt { is_saved: true })
            }
            Command::Build => self.start_building()?,
            Command::StartHere { builds } => self.start_here().map(|()| _ = builds.then(|| self.enter_workshop()))?,
            Command::Undo | Command::Redo => self.step_through_history(matches!(command, Command::Undo)),
            Command::Act(action) => self.act(action)?,
            Command::Share => host::share(self)?,
            Command::Try(kind) => {
                let backend = if self.backend == Backend::Cpu { Backend::Cpu } else { Backend::Gpu };
                self.trial = Some(Trial::begin(kind, Machine { backend, ..self.machine() }.opened(0), self.tell));
            }
            Command::Quit => {
                self.discard_backup();
                self.is_closing = true;
            }
        }
        Ok(())
    }
}
