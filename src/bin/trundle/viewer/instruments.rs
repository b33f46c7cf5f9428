//! The ruler, the protractor and the stopwatch. Points are in the scene's coordinates.

use glam::DVec2;

#[derive(Default)]
pub struct Instruments {
    /// Its two ends, or nothing.
    pub ruler: Vec<DVec2>,
    /// Its vertex, the end of its arm and the end of its base; or nothing.
    pub protractor: Vec<DVec2>,
    /// When the stopwatch was started, and when it was stopped, in simulated seconds.
    lap: Option<(f64, Option<f64>)>,
}

impl Instruments {
    pub fn length(&self) -> Option<f64> {
        self.ruler.first_chunk().map(|[start, end]| start.distance(*end))
    }

    /// From the base to the arm, counter-clockwise.
    pub fn degrees(&self) -> Option<f64> {
        let &[vertex, arm, base] = self.protractor.first_chunk()?;
        (arm != vertex && base != vertex).then(|| (base - vertex).angle_to(arm - vertex).to_degrees())
    }

    /// Starts the stopwatch from zero, or stops it.
    pub fn press_stopwatch(&mut self, now: f64) {
        self.lap = Some(match self.lap {
            Some((start, None)) => (start, Some(now)),
            _ => (now, None),
        });
    }

    pub fn reset_stopwatch(&mut self) {
        self.lap = None;
    }

    /// The seconds that the stopwatch shows, and whether it runs.
    pub fn stopwatch(&self, now: f64) -> Option<(f64, bool)> {
        self.lap.map(|(start, stop)| (stop.unwrap_or(now) - start, stop.is_none()))
    }
}

#[cfg(test)]
mod tests {
    use super::Instruments;

    #[test]
    fn the_ruler_and_the_protractor_measure_a_right_triangle() {
        let [vertex, arm, base] = [[1.0, 2.0], [4.0, 6.0], [4.0, 2.0]].map(glam::DVec2::from);
        let mut instruments = Instruments { ruler: vec![vertex, arm], protractor: vec![vertex, arm, base], lap: None };
        assert_eq!(instruments.length(), Some(5.0));
        assert!((instruments.degrees().unwrap() - 0.8f64.asin().to_degrees()).abs() < 1e-12);
        instruments.protractor[1] = vertex;
        assert_eq!(instruments.degrees(), None, "an arm of no length has no direction");
    }

    #[test]
    fn the_stopwatch_runs_stops_and_starts_again_from_zero() {
        let mut instruments = Instruments::default();
        assert_eq!(instruments.stopwatch(1.0), None);
        instruments.press_stopwatch(2.0);
        assert_eq!(instruments.stopwatch(3.5), Some((1.5, true)));
        instruments.press_stopwatch(4.0);
        assert_eq!(instruments.stopwatch(9.0), Some((2.0, false)));
        instruments.press_stopwatch(9.0);
        assert_eq!(instruments.stopwatch(9.25), Some((0.25, true)));
    }
}
