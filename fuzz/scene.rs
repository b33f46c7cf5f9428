//! A scene's TOML. What follows a line of `---` is overrides.
#![no_main]

use trundle::Scene;

libfuzzer_sys::fuzz_target!(|text: &str| {
    // It could name any file on the machine.
    if !text.contains("file") {
        let (toml, overrides) = text.split_once("\n---\n").unwrap_or((text, ""));
        let scene = Scene::from_toml(toml);
        trundle_fuzz::run(
            scene.and_then(|mut scene| overrides.lines().try_for_each(|it| scene.set(it)).map(|()| scene)),
        );
    }
});
