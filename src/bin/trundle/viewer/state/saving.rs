//! The files that the viewer writes.

use std::io::Write;
use std::path::{Path, PathBuf};

use trundle::{Image, Result, internal::StagedFile, internal::extension, internal::write_error};

use super::ViewerState;
use crate::{bad_input, film, viewer::loading::Source, viewer::recording::Recording};

impl ViewerState {
    pub(super) fn save(&mut self, path: &Path) -> Result<()> {
        let stamp = self.run.source.stamp();
        match extension(path).as_str() {
            "toml" => self.run.simulation.save_scene(path)?,
            "trundle" => self.run.simulation.save(path)?,
            "csv" => self.run.records.save(path)?,
            kind if film::EXTENSIONS.contains(&kind) => {
                self.end_recording();
                self.recording = Some(Recording::begin(path, self.view.pictured[1])?);
                return Ok(());
            }
            _ => {
                let kinds =
                    ".toml for a scene, .trundle for a checkpoint, .csv for the plots, or .gif or .mp4 for a film";
                return Err(bad_input(format!("{}: the extension must be {kinds}", path.display())));
            }
        }
        self.run.is_arranged &= extension(path) == "csv";
        self.run.is_saved_over |= self.workshop.is_none() && self.run.source.stamp() != stamp;
        // Saving over the open file is no reason to start again.
        self.run.seen_stamp = self.run.stamp_now();
        self.say(format!("Saved {}", path.display()), false);
        Ok(())
    }

    /// The file becomes the scene's own.
    pub(super) fn save_built(&mut self, path: &Path) -> Result<()> {
        let Some(workshop) = &mut self.workshop else { return self.save(path) };
        let (mut file, whole) = (StagedFile::create(path)?, std::path::absolute(path).unwrap_or_default());
        file.write_all(workshop.draft().to_toml(whole.parent()).as_bytes())
            .map_err(|cause| write_error(path, cause))?;
        file.publish()?;
        workshop.note_saved();
        // An import may have been deleted or broken since its balls were read.
        let opens = if workshop.draft().has_imports() { workshop.draft().scene().map(drop) } else { Ok(()) };
        self.last_built = Some(path.into());
        self.run.source = Source { draft: self.run.source.draft.take(), ..Source::named(path) };
        (self.run.stamp, self.run.seen_stamp) = (self.run.stamp_now(), self.run.stamp_now());
        self.say(format!("Saved {}", path.display()), false);
        opens.map_err(|cause| {
            let way_on = "Put the import right, or leave the workshop, press Start here and save again";
            bad_input(format!("{} is saved, but will not open: {cause}. {way_on}", path.display()))
        })
    }

    pub fn end_recording(&mut self) {
        let Some(recording) = self.recording.take() else { return };
        let path = recording.path.clone();
        match recording.finish() {
            Ok(true) => self.say(format!("Saved {}", path.display()), false),
            outcome => self.report(outcome.map(drop)),
        }
    }

    /// A film that cannot be written ends there.
    pub fn record(&mut self, image: Result<Image>) {
        let added = self.recording.as_mut().map_or(Ok(()), |recording| recording.add(image?));
        self.recording.take_if(|_| added.is_err());
        self.report(added);
    }

    /// A new file's name in the current folder, made from the scene's.
    pub fn unused_name(&self, extension: &str) -> PathBuf {
        let stem = self.run.source.name.file_stem().map_or("untitled".into(), |stem| stem.to_string_lossy());
        let mut names = (1..).map(|number| PathBuf::from(format!("{stem}-{number}.{extension}")));
        names.find(|name| !name.exists()).unwrap_or_default()
    }

    pub fn save_screenshot(&mut self, image: &Image) -> Result<()> {
        let path = self.unused_name("png");
        image.save_png(&path)?;
        self.say(format!("Saved {}", std::path::absolute(&path).unwrap_or(path).display()), false);
        Ok(())
    }
}
