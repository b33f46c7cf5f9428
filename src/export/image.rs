//! Pixels, and PNG files of them.

use glam::UVec2;

use crate::{
    Result,
    formats::staged_file::{StagedFile, write_error},
};

pub struct Image {
    pub size: UVec2,
    /// sRGB, row by row from the top.
    pub pixels: Vec<[u8; 3]>,
}

impl Image {
    pub fn write_png(&self, mut file: StagedFile) -> Result<()> {
        let mut encoder = png::Encoder::new(&mut file, self.size.x, self.size.y);
        encoder.set_color(png::ColorType::Rgb);
        let written = encoder.write_header().and_then(|mut writer| {
            writer.write_image_data(self.pixels.as_flattened())?;
            writer.finish()
        });
        written.map_err(|cause| write_error(file.path(), cause))?;
        file.publish()
    }
}
