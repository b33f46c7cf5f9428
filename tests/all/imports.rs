//! Files of balls as other programs write them: what is read, what is converted, and what is refused by name.

use std::{f64::consts::PI, fs, io::Write};

use trundle::{Backend, Scene, Simulation, Snapshot, glam::DVec2};

use crate::common::{folder_with, lammps};

/// The start of a world of 10 × 10 with one file in it, and the warnings.
fn import(file: impl AsRef<[u8]>, keys: &str, more: &str) -> trundle::Result<(Snapshot, String)> {
    let folder =
        folder_with(format!("world.min = [0, 0]\nworld.max = [10, 10]\n{more}\nimport = [{{ file = 'a', {keys} }}]"));
    fs::write(folder.path().join("a"), file).unwrap();
    let mut simulation =
        Simulation::with_backend(&Scene::from_path(folder.path().join("scene.toml"))?, Backend::Reference)?;
    Ok((simulation.snapshot()?, simulation.warnings().join("\n")))
}

fn dump(heading: &str, bounds: &str, atoms: &str) -> String {
    let count = atoms.lines().count() - 1;
    format!(
        "{heading}ITEM: TIMESTEP\n0\nITEM: NUMBER OF ATOMS\n{count}\nITEM: BOX BOUNDS {bounds}\nITEM: ATOMS {atoms}\n"
    )
}

const BOX: &str = "pp pp pp\n0 10\n0 10\n-1 1";

fn data(header: &str, sections: &str) -> String {
    format!("A title\n\n{header}\n0 10 xlo xhi\n0 10 ylo yhi\n-1 1 zlo zhi\n\n{sections}\n")
}

fn zipped(text: &str) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), Default::default());
    encoder.write_all(text.as_bytes()).unwrap();
    encoder.finish().unwrap()
}

#[test]
fn ordinary_files_are_read_plain_or_zipped() {
    let files = [
        dump("", "xy xz yz pp pp pp\n0 10 0\n0 10 0\n-1 1 0", "xs ys radius\n0.1 0.3 0.25\n0.7 0.5 0.5"),
        dump("", "abc origin pp pp pp\n10 0 0 0\n0 10 0 0\n0 0 2 -1", "xs ys radius\n0.1 0.3 0.25\n0.7 0.5 0.5"),
        dump("", BOX, "id type x type y radius\n1 2 1 2 3 0.25\n2 1 7 1 5 0.5"),
        dump("ITEM: UNITS\nlj\n", BOX, "x y radius mol\n1 3 0.25 0\n7 5 0.5 4"),
        data("2 atoms", "Atom Type Labels\n\n1 sand\n\nAtoms # sphere\n\n1 sand 0.5 900 1 3 0\n2 1 1 900 7 5 0"),
        data("2 atoms\n0 bonds", "Masses\n\n1 1\n\nAtoms # sphere\n\n1 1 0.5 900 1 3 0\n2 1 1 900 7 5 0"),
        "t\n\n2 atoms\n10 0 0 avec\n0 10 0 bvec\n0 0 1 cvec\n0 0 0 abc origin\n\nAtoms # sphere/kk\n\n1 1 0.5 9 1 3 0\n2 1 1 9 7 5 0".into(),
        dump("", BOX, "type x y radius\nsand 1 3 0.25\nice 7 5 0.5"),
        "# x,y,r\n1.0e+00 3.0e+00 2.5e-01\n7 5 .5".into(),
        "#x y r\n1 3 0.25 # the first\n#note\n7 5 0.5".into(),
        "X,Y,R\n1,3,0.25\n7,5,0.5".into(),
        "pos_x;pos_y;d\n1;3;0,5\n7;5;1".into(),
        "x,y,radius,r,g,b\n1,3,0.25,255,0,0\n7,5,0.5,9,9,9".into(),
        "Balls with x y radius\nx,y,radius\n1,3,0.25\n7,5,0.5".into(),
        "# x y radius\n1.0e+00 3.0e+00 2.5e-01\n7.0e+00 5.0e+00 5.0e-01\n# a footer\n".into(),
        "A title\n   x     y   r\r\n 1.0 \t 3.0  0.25  \r\n\r\n 7.0   5.0  0.5\r\n".into(),
    ];
    for text in files {
        // A run that appends to a zipped dump writes several members.
        let (first, second) = text.split_at(text.len() / 2);
        for file in [text.clone().into_bytes(), zipped(&text), [zipped(first), zipped(second)].concat()] {
            let (state, _) = import(file, "", "").unwrap_or_else(|error| panic!("{error}\n{text}"));
            let balls = Vec::from_iter(state.balls().map(|it| (it.position.to_array(), it.radius, it.body)));
            assert_eq!(balls, [([1.0, 3.0], 0.25, None), ([7.0, 5.0], 0.5, None)], "{text}");
        }
    }
}

#[test]
fn what_cannot_be_represented_is_refused_by_name() {
    let atoms = "1 1 1 1.5 2 2 0\n2 1 1 1.5 6 6 0";
    let cut_short = zipped(&"x,y,radius\n1,1,0.1\n".repeat(9));
    let crowd = String::from_iter((0..1001).map(|at| format!("\n{} 1 0.004 1", 0.009 * f64::from(at))));
    let cases: [(Vec<u8>, &str); 16] = [
        ("pos_x,pos_y,pos_z,r\n2,2,1,0.5\n6,6,7,0.5".into(), "the file is 3D"),
        ("x [m],y [m],r [m]\n2,2,0.5".into(), "among [\"x [m]\""),
        (dump("", BOX, "x y radius mol\n9.8 1 0.5 1\n0.3 1 0.5 1").into(), "molecule 1 lies across a periodic edge"),
        (data("2 atoms\n2 ellipsoids", &format!("Atoms\n\n{atoms}")).into(), "`atom_style ellipsoid`"),
        (
            data("2 atoms", &format!("Atoms\n\n{atoms}\n\nEllipsoids\n\n1 3 1 1 1 0 0 0")).into(),
            "`atom_style ellipsoid`",
        ),
        (
            data("2 atoms", &format!("Atoms # sphere\n\n{atoms}\n\nBonds\n\n1 1 1 2")).into(),
            "line 13: the file has bonds",
        ),
        (data("2 atoms", &format!("Atoms # hybrid\n\n{atoms}")).into(), "`atom_style hybrid`"),
        (data("2 atoms", &format!("Masses\n\n1 12\n\nAtoms\n\n{atoms}")).into(), "such as `full`"),
        (data("2 atoms", &format!("Atoms\n\n{atoms}\n\nMolecules\n\n3 1")).into(), "no atom has this id"),
        (dump("ITEM: UNITS\nmetal\n", BOX, "x y radius\n1 1 0.5").into(), "`units metal`"),
        (dump("", "xy xz yz pp pp pp\n0 10 1\n0 10 0\n-1 1 0", "x y radius\n1 1 0.5").into(), "tilted"),
        (
            dump("", BOX, "x y radius mol ix\n9.8 1 0.5 1 0\n0.3 1 0.5 1 1").into(),
            "molecule 1 lies across a periodic edge",
        ),
        (dump("", BOX, &format!("x y radius mol{crowd}")).into(), "molecule 1 has 1001 balls"),
        ("x,y,r,g,b\n1,1,1,0,0".into(), "no column `radius`"),
        ("x,y,radius\n#N/A,1,0.1".into(), "line 2: `x` is \"#N/A\""),
        (cut_short[..cut_short.len() - 9].into(), "cannot be read"),
    ];
    for (file, words) in cases {
        let error = import(&file, "", "").err().unwrap_or_else(|| panic!("{words}")).to_string();
        assert!(error.contains(words), "{words}: {error}");
    }
    let mixed = dump("", BOX, "x y radius mol type\n1 1 0.5 1 1\n2 1 0.5 1 2");
    let error = import(mixed, "materials = ['default', 'ice']", "").err().unwrap().to_string();
    assert!(error.contains("two materials"), "{error}");
    let (_, warnings) = import(data("2 atoms", &format!("Pair Coeffs\n\n1 1 1\n\nAtoms\n\n{atoms}")), "", "").unwrap();
    assert!(warnings.contains("sections are ignored: Pair Coeffs") && warnings.contains("no atom style"), "{warnings}");
}

#[test]
fn units_that_a_file_names_are_converted() {
    let atoms = "x y radius mass vx omegaz\n200 300 50 4000 70 3";
    let in_data = "LAMMPS data file via write_data, version 22 Jul 2025, timestep = 0, units = cgs\n\n1 atoms\n0 1000 xlo xhi\n\n\
                   Atoms # sphere\n\n1 1 100 0.00763943726841 200 300 0\n\nVelocities\n\n1 70 0 0 0 0 3\n";
    for file in [
        dump("ITEM: UNITS\ncgs\n", BOX, atoms),
        in_data.into(),
        dump("ITEM: UNITS\nsi\n", BOX, "x y radius mass vx omegaz\n2 3 0.5 4 0.7 3"),
    ] {
        for unit in [1.0, 2.0] {
            let ball = import(&file, "", &format!("world.units_per_meter = {unit}")).unwrap().0.ball(0).unwrap();
            let found = [ball.position.x, ball.position.y, ball.radius, ball.velocity.x, ball.mass, ball.spin];
            for (found, expected) in found.into_iter().zip([2.0 * unit, 3.0 * unit, 0.5 * unit, 0.7 * unit, 4.0, 3.0]) {
                assert_near!(found, expected, 1e-9, "{file}");
            }
        }
    }
}

#[test]
fn molecules_become_bodies() {
    // The first molecule's atoms are not next to each other, and it lies across the periodic edge.
    let atoms = "Atoms # sphere\n\n1 1 1 3 9.8 2 0\n2 1 1 3 5 5 0\n3 1 1 1 0.6 2 0\n4 1 1 3 6 7 0\n5 1 1 3 6 8 0";
    let more = "Velocities\n\n1 1 0 0 0 0 0\n2 0 0 0 0 0 0\n3 1 2 0 0 0 0\n4 0 0 0 0 0 5\n5 0 0 0 0 0 5\n\nMolecules\n\n1 7\n2 0\n3 7\n4 2\n5 2";
    let file = data("5 atoms", &format!("{atoms}\n\n{more}"));
    let (state, warnings) =
        import(&file, "", "world.edges = 'periodic'\nball = [{ position = [1, 9], radius = 0.5 }]").unwrap();
    assert_eq!(Vec::from_iter(state.balls().map(|it| it.body)), [None, Some(0), Some(0), None, Some(1), Some(1)]);
    assert!(warnings.contains("2 in all"), "{warnings}");
    let [first, second] = Vec::from_iter(state.bodies())[..] else { panic!() };
    // Masses of 3 and 1 in these units, with arms of 0.2 and 0.6.
    let (unit, inertia) = (PI / 6.0, 3.0 * 0.04 + 0.36 + 4.0 * 0.1);
    assert_near!(first.mass, 4.0 * unit, 1e-12, "mass");
    assert_near!(first.moment_of_inertia, inertia * unit, 1e-9, "moment of inertia");
    assert_near!(first.velocity.distance(DVec2::new(1.0, 0.5)), 0.0, 1e-12, "velocity");
    assert_near!(first.spin, 0.6 * 2.0 / inertia, 1e-9, "spin");
    assert_near!(state.ball(2).unwrap().position.x, 0.6, 1e-7, "the wrapped ball");
    assert_near!(second.spin, 5.0 * 0.1 / 0.35, 1e-12, "spin from the balls' own");
    for keys in ["molecules = false", "fixed = true"] {
        assert_eq!(import(&file, keys, "").unwrap().0.bodies().len(), 0);
    }
}

#[test]
fn image_flags_decide_a_molecules_shape() {
    let atoms = "Atoms # sphere\n\n1 1 1 3 2 2 0 0 0 0\n2 1 1 3 8 2 0 0 0 0\n\nprop # i_flag mol\n\n1 0 4\n2 0 4";
    for file in [data("2 atoms", atoms), dump("", BOX, "xu yu radius mol\n2 2 0.5 4\n8 2 0.5 4")] {
        let (state, _) = import(&file, "", "world.edges = 'Periodic'").unwrap();
        let [body] = Vec::from_iter(state.bodies())[..] else { panic!("{file}") };
        assert_near!(body.moment_of_inertia / body.mass, 3.0 * 3.0 + 0.4 * 0.25, 1e-9, "{file}");
    }
}

#[test]
fn molecules_that_lammps_writes_keep_its_centres_and_momenta() {
    let folder = folder_with("");
    let input = "units si\ndimension 2\natom_style sphere\nfix mol all property/atom mol ghost yes\nregion box block 0 10 0 10 -0.5 0.5
        create_box 1 box\ncreate_atoms 1 single 9 2 0\ncreate_atoms 1 single 9.6 2.3 0\ncreate_atoms 1 single 9.1 2.8 0
        set group all mol 1 diameter 0.6 density 50 vx 1 vy 0.5\nset atom 2 vy 2
        pair_style zero 1\npair_coeff * *\nfix rigid all rigid molecule\nfix flat all enforce2d\ntimestep 0.001\nthermo_style custom step\nrun 800
        write_dump all custom a.dump id mol x y radius mass vx vy omegaz ix iy modify format float %.15g
        write_data a.data nocoeff\nprint \"$(f_rigid[1][1]) $(f_rigid[1][2]) $(f_rigid[1][4]) $(f_rigid[1][5])\" file body.txt";
    lammps(folder.path(), input);
    let theirs = fs::read_to_string(folder.path().join("body.txt")).unwrap();
    let theirs = Vec::from_iter(theirs.split_whitespace().map(|it| it.parse::<f64>().unwrap()));
    for name in ["a.dump", "a.data"] {
        let (state, _) = import(fs::read(folder.path().join(name)).unwrap(), "", "world.edges = 'periodic'").unwrap();
        let [body] = Vec::from_iter(state.bodies())[..] else { panic!("{name}") };
        let ours = [body.center_of_mass.x, body.center_of_mass.y, body.velocity.x, body.velocity.y];
        ours.into_iter()
            .zip(&theirs)
            .for_each(|(ours, theirs)| assert_near!(ours, theirs.rem_euclid(10.0), 1e-7, "{name}"));
    }
}
