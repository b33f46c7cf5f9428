//! What only a page needs of the viewer's state.

use trundle::internal::Gpu;
use trundle::{Backend, Result};

use crate::bad_input;
use crate::viewer::state::{Command, ViewerState};

impl ViewerState {
    /// One line: what is wrong, a trial's progress or verdict, or else what runs.
    pub(super) fn status(&self) -> String {
        let (run, error) = (&self.run, self.notice.as_ref().filter(|notice| notice.is_error));
        match (&self.trial, error, &run.failure) {
            (Some(trial), ..) => {
                trial.verdict().map_or(format!("Testing: {:.0}%", 100.0 * trial.share()), |it| it.sentence.clone())
            }
            (_, Some(error), _) => error.text.clone(),
            (.., Some(failure)) => format!("The run has stopped: {failure}"),
            _ => format!("{}: {} balls, {:.2} s", run.source.short_name(), run.balls(), run.simulation.time()),
        }
    }

    /// Whether leaving the page would lose work of which there is no spare copy.
    pub(super) fn is_at_risk(&self) -> bool {
        self.recording.is_some() || (self.has_unsaved_work() && !self.backup.is_whole)
    }

    /// Goes on with a new GPU in place of one that is lost. A run that was on that goes back to its last kept moment, which is
    /// after the user's last change.
    pub(super) fn revive(&mut self, gpu: &Gpu) -> Result<()> {
        let (now, is_on_gpu) = (self.run.simulation.time(), self.run.simulation.backend() == Backend::Gpu);
        let moment = self.run.timeline.moments.iter().rfind(|moment| is_on_gpu && moment.time() <= now);
        if let Some(moment) = moment {
            self.run.simulation.restore_on_cpu(moment)?;
            self.run.failure = None;
        }
        self.let_go_of_gpu();
        let is_gone = self.run.simulation.backend() == Backend::Gpu;
        let moved = self.take_gpu(gpu, None);
        if is_gone {
            self.run.failure = Some(bad_input("the GPU was lost, and this many balls have no timeline to go back in"));
            self.insist(Command::Restart);
            return Ok(());
        }
        self.run.records.forget_after(self.run.simulation.time());
        self.say(format!("The GPU was lost. The run goes on from {:.2} s.", self.run.simulation.time()), false);
        self.report(moved);
        Ok(())
    }

    /// What has been built, or else the present moment: a link can hold neither a checkpoint nor an import.
    pub(super) fn scene_to_share(&mut self) -> Result<String> {
        let run = &mut self.run;
        let text = match &self.workshop {
            _ if run.is_arranged
                || run.has_misfits()
                || run.scene.is_checkpoint()
                || !run.scene.sources().iter().all(|it| *it == run.source.name) =>
            {
                None
            }
            Some(workshop) => Some(workshop.draft().to_toml(None)),
            None => Some(run.source.written(&run.scene)?.in_setting(run.simulation.scene().setting()).to_toml(None)),
        };
        text.map_or_else(|| run.simulation.to_scene_text(), Ok)
    }
}
