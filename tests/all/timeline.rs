//! The viewer's timeline, its films and its plots of several balls.

use trundle::glam::DVec2;

use crate::common::Table;
use crate::desktop::{Desktop, wait_for};
use crate::window::{TWO_BALLS, mapping};

pub const RAIL: [DVec2; 2] = [DVec2::new(458.0, 678.0), DVec2::new(1064.0, 678.0)];

fn goes_back_and_on(backend: &str) {
    let arguments = format!("view scene.toml --paused --backend {backend} --set ball.0.velocity=[1,0]");
    let desktop = Desktop::open(TWO_BALLS, &arguments, &[]);
    let at = mapping(&desktop);
    desktop.xdotool("key period");
    desktop.wait_for_title("paused at 0.0200 s");
    desktop.xdotool("key space");
    desktop.wait_for_title(" 1 s");
    desktop.xdotool("key space");
    let end = desktop.state();

    desktop.drag(1, RAIL[1], RAIL[0].midpoint(RAIL[1]));
    let middle = desktop.state();
    assert!(middle.time() > 0.0 && middle.time() < end.time(), "{} of {}", middle.time(), end.time());
    assert_near!(middle.ball(0).unwrap().position.x, 5.0 + middle.time(), 1e-4, "where it was then");
    desktop.click(RAIL[1]);
    assert_eq!(desktop.state().state_hash(), end.state_hash(), "the end is still there");

    // A change at the start drops all that came after, and is itself kept.
    desktop.click(RAIL[0]);
    desktop.wait_for_title("step 0\n");
    desktop.xdotool("key 5");
    desktop.click(at(12.0, 7.0));
    desktop.xdotool("key period");
    desktop.wait_for_title("paused at 0.0200 s");
    desktop.xdotool("key comma");
    desktop.wait_for_title("1 ball, ");
    desktop.wait_for_title("step 0\n");
    desktop.click(RAIL[1]);
    let last = desktop.state();
    assert_eq!((last.time(), last.balls().len()), (0.02, 1));
    assert!(!desktop.quit().contains("error"));
}

#[test]
fn the_run_goes_back_and_on_from_there_on_the_cpu() {
    goes_back_and_on("cpu");
}

#[test]
fn the_run_goes_back_and_on_from_there_on_the_gpu() {
    goes_back_and_on("gpu");
}

#[test]
fn a_film_has_the_simulated_time_and_two_balls_are_plotted() {
    let desktop = Desktop::open(TWO_BALLS, "view scene.toml --paused --set world.gravity=[0,-2]", &[]);
    let at = mapping(&desktop);
    desktop.xdotool("key 7");
    desktop.click(at(5.0, 3.0));
    // The card is in the way of the other ball until that is selected.
    desktop.drag(1, DVec2::new(1200.0, 58.0), DVec2::new(620.0, 58.0));
    desktop.xdotool("keydown shift");
    desktop.click(at(12.0, 7.0));
    desktop.xdotool("keyup shift");
    desktop.enter("ctrl+r", "film");
    for frame in 1..=5 {
        // The plots change the picture's size in mid-film.
        desktop.xdotool(if frame == 3 { "key p key period" } else { "key period" });
        desktop.wait_for_title(&format!("paused at {:.4} s", 0.02 * f64::from(frame)));
    }
    desktop.xdotool("key ctrl+r");
    wait_for("the film", || desktop.log().contains("Saved film.gif").then_some(()));
    let mut film = gif::DecodeOptions::new().read_info(std::fs::File::open(desktop.path("film.gif")).unwrap()).unwrap();
    let delays = std::iter::from_fn(|| film.read_next_frame().unwrap().map(|frame| frame.delay));
    assert_eq!(Vec::from_iter(delays), [4; 3], "frames at 0, 0.04 and 0.08 s");

    let table = Table::read(&desktop.save("plots.csv"));
    let last = |column: &str| table.texts(column).iter().rev().find_map(|text| text.parse::<f64>().ok()).unwrap();
    for (id, height) in [(0, 3.0), (1, 7.0)] {
        assert_near!(last(&format!("ball_{id}.y")), height - 0.1 * 0.1, 2e-3, "the height of ball {id}");
        assert_near!(last(&format!("ball_{id}.vy")), -2.0 * 0.1, 0.01, "its speed");
    }
    desktop.quit();
}

#[test]
fn a_changed_import_starts_the_scene_again() {
    let desktop = Desktop::open(TWO_BALLS, "view scene.toml --paused", &[]);
    let write = |name: &str, text: &str| std::fs::write(desktop.path(name), text).unwrap();
    write("balls.csv", "x,y,radius\n1,1,0.5\n");
    write("scene.toml", &format!("{TWO_BALLS}\nimport = [{{ file = 'balls.csv' }}]"));
    desktop.wait_for_title("3 balls");
    write("balls.csv", "x,y,radius\n1,1,0.5\n3,1,0.5\n");
    desktop.wait_for_title("4 balls");
    desktop.quit();
}
