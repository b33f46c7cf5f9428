//! Places a fill's balls clear of each other, of earlier balls and of the walls.

use std::{collections::HashMap, f64::consts::PI};

use glam::{DVec2, I64Vec2};

use super::population::{Population, check_mass};
use crate::{
    Result, Scene,
    physics::{
        ball::{Ball, sphere_mass},
        model::Space,
        wall_set::Walls,
    },
    random::Random,
    scene::{Fill, Filling, Pattern},
};

/// Lets a region of exactly so many pitches hold that many, whatever the rounding.
const ROUNDING: f64 = 1e-9;
/// A random fill is full when this many tries in a row find no room.
const TRIES: usize = 2000;
/// The shares of its area that a random fill surely covers, and surely does not.
const RANDOM_SHARES: [f64; 2] = [0.38, 0.6];
/// With more balls than this, trying them all to learn how many fit would take seconds.
const MOST_TRIED: usize = 50_000;
const DENSEST: &str = ", or pattern = \"hex\", which is densest";

#[derive(Clone, Copy)]
struct Disc {
    center: DVec2,
    radius: f64,
}

pub fn add(scene: &Scene, index: usize, space: &Space, walls: &Walls, population: &mut Population) -> Result<()> {
    let fill = &scene.fills[index];
    if fill.count == 0 {
        return Ok(());
    }
    let material = &scene.materials[fill.material];
    // A body takes the room of the disc that it could turn in.
    let radii = match &fill.filling {
        Filling::Balls(radii) => {
            radii.iter().try_for_each(|&radius| check_mass(sphere_mass(material, radius), &fill.place))?;
            *radii
        }
        Filling::Bodies(assembly) => {
            population.add_shape(assembly)?;
            [population.shapes[population.shapes.len() - 1].extent; 2]
        }
    };

    let (advice, [low, high]) = ("use fewer or smaller balls, a larger region", radii);
    let covering = fill.region.size().element_product() / (PI * (low * low + low * high + high * high) / 3.0);
    if fill.pattern == Pattern::Random && fill.count > MOST_TRIED && fill.count as f64 > RANDOM_SHARES[1] * covering {
        let cause =
            format!("the fill's count of {} does not fit: about {:.0} do", fill.count, RANDOM_SHARES[0] * covering);
        return Err(fill.place.error(format!("{cause}; {advice}{DENSEST}")));
    }
    let mut random = Random::new(scene.world.seed, index as u64);
    let mut room = Room::new(fill, radii, space, walls, &population.balls);
    let discs = match fill.pattern {
        _ if room.size.min_element() < 2.0 * radii[1] * (1.0 - ROUNDING) => Vec::new(),
        Pattern::Grid => room.grid(&mut random),
        Pattern::Hex => room.hex(&mut random),
        Pattern::Random => room.scatter(&mut random),
    };
    if discs.len() < fill.count {
        let cause = format!("the fill's count of {} does not fit: only {} do", fill.count, discs.len());
        return Err(fill
            .place
            .error(format!("{cause}; {advice}{}", if fill.pattern == Pattern::Hex { "" } else { DENSEST })));
    }
    for Disc { center, radius } in discs {
        let velocity = if fill.speed > 0.0 { fill.speed * random.direction() } else { DVec2::ZERO };
        match fill.filling {
            Filling::Balls(_) => {
                let (mass, material) = (sphere_mass(material, radius), fill.material as u8);
                population.add_ball(Ball {
                    position: center,
                    velocity,
                    radius,
                    mass,
                    material,
                    fixed: fill.fixed,
                    ..Ball::default()
                });
            }
            Filling::Bodies(_) => population.add_body(fill.material, center, random.between(-PI, PI), velocity, 0.0),
        }
    }
    Ok(())
}

/// A fill's region and what is already in it.
struct Room<'a> {
    count: usize,
    /// The smallest and the largest.
    radii: [f64; 2],
    min: DVec2,
    size: DVec2,
    walls: &'a Walls,
    cell_size: f64,
    /// Each disc is filed under every cell in which a new centre could be too close to it.
    taken: HashMap<I64Vec2, Vec<Disc>>,
}

impl<'a> Room<'a> {
    fn new(fill: &Fill, radii: [f64; 2], space: &Space, walls: &'a Walls, balls: &[Ball]) -> Self {
        let mean_square = balls.iter().map(|ball| ball.radius.powi(2)).sum::<f64>() / balls.len().max(1) as f64;
        let cell_size = 4.0 * radii[1].max(0.1 * mean_square.sqrt());
        let (min, size) = (fill.region.min - space.origin, fill.region.size());
        let mut room = Self { count: fill.count, radii, min, size, walls, cell_size, taken: HashMap::new() };
        let period = space.period();
        for ball in balls {
            // The image over the nearer edge of each periodic axis.
            let shift = period * (0.5 * space.size - ball.position).signum();
            let mut shifts = vec![DVec2::ZERO];
            shifts.extend((0..2).filter(|&axis| period[axis] > 0.0).map(|axis| shift * DVec2::AXES[axis]));
            shifts.extend((shifts.len() == 3).then_some(shift));
            shifts.into_iter().for_each(|shift| room.take(Disc { center: ball.position + shift, radius: ball.radius }));
        }
        room
    }

    fn cell(&self, point: DVec2) -> I64Vec2 {
        (point / self.cell_size).floor().as_i64vec2()
    }

    fn take(&mut self, disc: Disc) {
        if disc.center.distance(disc.center.clamp(self.min, self.min + self.size)) >= disc.radius {
            return;
        }
        let reach = disc.radius + self.radii[1];
        let low = self.cell((disc.center - reach).max(self.min));
        let high = self.cell((disc.center + reach).min(self.min + self.size));
        for y in low.y..=high.y {
            (low.x..=high.x).for_each(|x| self.taken.entry(I64Vec2::new(x, y)).or_default().push(disc));
        }
    }

    fn is_free(&self, disc: &Disc) -> bool {
        // The walls were moved to whole quanta, which must not cost a row that just fits.
        let clears_walls = || !self.walls.is_within(disc.center, disc.radius * (1.0 - 1e-7));
        let clears = |other: &Disc| disc.center.distance_squared(other.center) >= (disc.radius + other.radius).powi(2);
        self.taken.get(&self.cell(disc.center)).is_none_or(|others| others.iter().all(clears)) && clears_walls()
    }

    fn radius(&self, random: &mut Random) -> f64 {
        random.between(self.radii[0], self.radii[1])
    }

    /// Spreads the balls over the region, from the bottom up, on the widest grid that holds them.
    fn grid(&self, random: &mut Random) -> Vec<Disc> {
        let (count, tightest) = (self.count, 2.0 * self.radii[1]);
        let sites = |pitch: f64| (self.size / pitch + ROUNDING).floor().max(DVec2::ONE);
        let mut wanted = count as f64;
        loop {
            let (mut pitch, mut too_wide) = (tightest, 2.0 * self.size.max_element());
            for _ in 0..80 {
                let middle = 0.5 * (pitch + too_wide);
                *(if sites(middle).element_product() >= wanted { &mut pitch } else { &mut too_wide }) = middle;
            }
            let sites = sites(pitch);
            let cell = self.size / sites;
            let (columns, total) = (sites.x as u64, sites.element_product() as u64);
            // Every try draws the same numbers, so the count in an error is one that does fit.
            let mut stream = random.clone();
            let discs = (0..total).map(|site| {
                let radius = self.radius(&mut stream);
                let middle = self.min + cell * (DVec2::new((site % columns) as f64, (site / columns) as f64) + 0.5);
                Disc { center: middle + stream.within((0.5 * cell - radius).max(DVec2::ZERO)), radius }
            });
            let discs: Vec<Disc> = discs.filter(|disc| self.is_free(disc)).take(count).collect();
            if discs.len() == count || wanted > total as f64 {
                *random = stream;
                return discs;
            }
            wanted = (total as f64 * (count as f64 / discs.len() as f64).clamp(1.02, 4.0)).ceil();
        }
    }

    /// Packs the balls as closely as the largest allow, from the bottom up.
    fn hex(&self, random: &mut Random) -> Vec<Disc> {
        let largest = self.radii[1];
        let pitch = DVec2::new(2.0, 3f64.sqrt()) * largest;
        let places = |span: f64, pitch: f64| ((span - 2.0 * largest) / pitch + 1.0 + ROUNDING).max(0.0) as u64;
        let centers = (0..places(self.size.y, pitch.y)).flat_map(|row| {
            let indent = (row % 2) as f64 * largest;
            (0..places(self.size.x - indent, pitch.x)).map(move |column| {
                self.min + largest + DVec2::new(indent, 0.0) + pitch * DVec2::new(column as f64, row as f64)
            })
        });
        let discs = centers.map(|center| Disc { center, radius: self.radius(random) });
        discs.filter(|disc| self.is_free(disc)).take(self.count).collect()
    }

    fn scatter(&mut self, random: &mut Random) -> Vec<Disc> {
        let mut discs = Vec::new();
        while discs.len() < self.count {
            let radius = self.radius(random);
            let (middle, half) = (self.min + 0.5 * self.size, 0.5 * self.size - radius);
            let mut tries = (0..TRIES).map(|_| Disc { center: middle + random.within(half), radius });
            let Some(disc) = tries.find(|disc| self.is_free(disc)) else { break };
            self.take(disc);
            discs.push(disc);
        }
        discs
    }
}
