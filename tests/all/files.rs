//! Balls into and out of files. LAMMPS and OVITO are really run: `scripts/test` installs both.

use std::{fs, path::Path, process::Command};

use trundle::{Backend, BallState, Scene, Simulation};

use crate::common::{Table, finish, folder_with, lammps, trundle_in};

const SETTING: &str = "world = { min = [-1, 2], max = [1, 3], edges = ['periodic', 'wall'] }
                       material = { glass.density = 2500, '=a,\"b\"'.density = 300 }";
const BALLS: &str = "fill = [{ count = 20, radius = [0.02, 0.05], speed = 2, material = 'glass' },
                             { count = 20, radius = 0.03, speed = 1, material = '=a,\"b\"' }]";

/// A folder with the same state as `end.csv`, `end.dump` and `end.data`.
fn exported(more: &str) -> tempfile::TempDir {
    let folder = folder_with(format!("{SETTING}\n{BALLS}\n{more}"));
    for kind in ["csv", "dump", "data"] {
        trundle_in(
            folder.path(),
            &format!("run scene.toml --time 0.4 --backend cpu --set solver.expected_balls=2000 --out end.{kind}"),
        )
        .expect(0);
    }
    folder
}

/// Each ball, with its material's name.
fn import(folder: &Path, entry: &str, more: &str) -> trundle::Result<Vec<(BallState, String)>> {
    fs::write(folder.join("import.toml"), format!("{SETTING}\n{more}\nimport = [{{ {entry} }}]")).unwrap();
    let state =
        Simulation::with_backend(&Scene::from_path(folder.join("import.toml"))?, Backend::Reference)?.snapshot()?;
    Ok(state.balls().map(|ball| (ball, state.material_name(&ball).into())).collect())
}

const BY_TYPE: &str = "materials = ['glass', '=a,\"b\"']";

#[track_caller]
fn assert_as_in(table: &Table, balls: &[(BallState, String)], tolerance: f64) {
    let columns = ["id", "x", "y", "vx", "vy", "spin", "radius", "mass"].map(|name| table.column(name));
    assert_eq!(balls.len(), 40);
    for (row, (ball, material)) in balls.iter().enumerate() {
        let values = [
            ball.id.into(),
            ball.position.x,
            ball.position.y,
            ball.velocity.x,
            ball.velocity.y,
            ball.spin,
            ball.radius,
            ball.mass,
        ];
        for (column, value) in columns.iter().zip(values) {
            assert_near!(value, column[row], tolerance * (1.0 + column[row].abs()), "{ball:?}");
        }
        assert_eq!(material, if row < 20 { "glass" } else { "=a,\"b\"" });
    }
}

#[test]
fn our_own_files_read_back() {
    for more in ["", "floor = {}"] {
        let folder = exported(more);
        let table = Table::read(&folder.path().join("end.csv"));
        assert!(table.column("spin").iter().any(|&spin| spin != 0.0));
        for entry in [
            "file = 'end.csv'".into(),
            format!("file = 'end.dump', {BY_TYPE}"),
            format!("file = 'end.data', {BY_TYPE}"),
        ] {
            assert_as_in(&table, &import(folder.path(), &entry, more).unwrap(), 1e-14);
        }
    }
}

#[test]
fn lammps_reads_our_data_and_we_read_what_it_writes() {
    let folder = exported("");
    let input = "units si\ndimension 2\natom_style sphere\nboundary p f p\natom_modify sort 1 0.2\nread_data end.data
                 set group all image 1 0 0\npair_style gran/hooke 1 NULL 0 NULL 0 0\npair_coeff * *\ncomm_modify vel yes
                 dump plain all custom 1 plain.dump id type x y z radius mass vx vy vz omegax omegay omegaz
                 dump other all custom 1 other.dump omegaz diameter vy vx ys xs type id mass ix
                 dump far all custom 1 far.dump id type xu yu radius mass vx vy omegaz
                 dump_modify plain format float %.17g\ndump_modify other format float %.17g\ndump_modify far format float %.17g
                 run 0\nwrite_data theirs.data";
    lammps(folder.path(), input);
    let table = Table::read(&folder.path().join("end.csv"));
    for file in ["theirs.data", "plain.dump", "other.dump", "far.dump"] {
        assert_as_in(&table, &import(folder.path(), &format!("file = '{file}', {BY_TYPE}"), "").unwrap(), 1e-12);
    }
}

#[test]
fn a_3d_file_is_refused_with_the_reason() {
    let folder = folder_with("");
    let input = "atom_style sphere\nregion box block -1 1 2 3 -1 1\ncreate_box 1 box\ncreate_atoms 1 random 5 1 box
                 set group all diameter 0.01\nwrite_data 3d.data\nwrite_dump all custom 3d.dump id x y z radius\nwrite_dump all atom bare.dump";
    lammps(folder.path(), input);
    for (file, words) in
        [("3d.data", "the file is 3D"), ("3d.dump", "the file is 3D"), ("bare.dump", "no column `radius`")]
    {
        let error = import(folder.path(), &format!("file = '{file}'"), "").unwrap_err().to_string();
        assert!(error.contains(file) && error.contains(", line ") && error.contains(words), "{error}");
    }
}

#[test]
fn ovito_reads_our_dump_with_the_right_radii() {
    let folder = exported("");
    trundle_in(
        folder.path(),
        "run scene.toml --time 0.4 --backend cpu --set solver.expected_balls=2000 --record path.dump --every 0.1",
    )
    .expect(0);
    let script = "from ovito.io import import_file
pipeline = import_file('path.dump')
balls = pipeline.compute(4).particles
print('frames,id,x,y,radius')
for id, (x, y, _), radius in zip(balls.identifiers, balls.positions, balls['Radius']): print(pipeline.num_frames, id - 1, x, y, radius, sep=',')";
    let python = std::env::var("TRUNDLE_OVITO_PYTHON").unwrap_or("python3".into());
    let output = finish(Command::new(python).args(["-c", script]).current_dir(&folder)).expect(0).output;
    fs::write(folder.path().join("ovito.csv"), output).unwrap();
    let [ours, theirs] = ["end.csv", "ovito.csv"].map(|name| Table::read(&folder.path().join(name)));
    assert_eq!(theirs.column("frames"), [5.0; 40]);
    for name in ["id", "x", "y", "radius"] {
        // It holds radii as `f32`.
        ours.column(name)
            .into_iter()
            .zip(theirs.column(name))
            .for_each(|(a, b)| assert_near!(b, a, 1e-7 * a.abs(), "{name}"));
    }
}

#[test]
fn an_import_takes_a_frame_and_is_numbered_by_the_files_ids() {
    let folder = folder_with("");
    fs::write(
        folder.path().join("a.csv"),
        "time,id,x,y,radius\n0,9,0.5,2.5,0.1\n0,4,0,2.5,0.2\n1,9,0.5,2.6,0.1\n1,4,0,2.4,0.2\n",
    )
    .unwrap();
    let more = "ball = [{ position = [-0.5, 2.5], radius = 0.05 }]\nfill = [{ count = 1, radius = 0.01 }]";
    for (entry, heights) in [("", [2.4, 2.6]), (", frame = 0, offset = [0, 0.25]", [2.75, 2.75])] {
        let balls = import(folder.path(), &format!("file = 'a.csv'{entry}"), more).unwrap();
        assert_eq!(Vec::from_iter(balls.iter().map(|(ball, _)| ball.radius)), [0.05, 0.2, 0.1, 0.01]);
        assert_eq!([1, 2].map(|index| balls[index].0.position.y), heights);
    }
}

#[test]
fn csv_as_people_save_it() {
    let folder = folder_with("");
    let wide = |text: &str| Vec::from_iter(format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes));
    let files: [Vec<u8>; 10] = [
        "# x,y,radius\n5.0e-01,2.5e+00,1.25e-01\n".into(),
        "x,y,radius,note\n5e\u{2212}1,2.5,0.125,\"one, and\ntwo\"\n".into(),
        "x;y;radius;vx\n0.500;2.500;0.125;\u{2212}1\n".into(),
        "sep=;\nx;y;radius\n5e-1;2,500;125e-3\n".into(),
        "x,y,radius\n0.5,2.5,0.125\n".into(),
        "\u{feff}My balls;;\r\n;;\r\nY;X;Diameter\r\n2,5;0,5;0,25\r\n;;\r\n".into(),
        wide("x\ty\tradius\r\n0.5\t2.5\t1.25E-01\r\n"),
        "\"x\", y , RADIUS,,\n\n\"0.5\", +2.5 , .125,,".into(),
        "x,y,radius,vx,mass\r0.5,2.5,0.125,,\r".into(),
        ",x,y,radius\n0,0.5,2.5,0.125\n".into(),
    ];
    for file in files {
        fs::write(folder.path().join("a.csv"), &file).unwrap();
        let balls = import(folder.path(), "file = 'a.csv'", "").unwrap();
        assert_eq!(
            Vec::from_iter(balls.iter().map(|(it, _)| (it.position.to_array(), it.radius))),
            [([0.5, 2.5], 0.125)]
        );
    }
}

#[test]
fn lammps_files_as_people_save_them() {
    let folder = folder_with("");
    let data = "# by hand\n2 atoms # both\n-1 1 xlo xhi\n\nAtoms # sphere\n\n# the last first\n7 1 0.25 900 0.5 2.5 0 -1 0 0\n3\t1 0.5 900 0 2.5 0 2 0 0 # large\n";
    let dump = "ITEM: NUMBER OF ATOMS\n2\nITEM: BOX BOUNDS pp ff pp\n-1 1\n2 3\n0 1\nITEM: ATOMS id diameter xs ys ix\n7 0.25 0.75 0.5 -1\n3 0.5 0.5 0.5 2\n";
    for (text, line_end) in [data, dump].into_iter().flat_map(|text| ["\n", "\r\n", "\r"].map(|end| (text, end))) {
        fs::write(folder.path().join("a"), format!("\u{feff}{}", text.replace('\n', line_end))).unwrap();
        let balls = import(folder.path(), "file = 'a'", "").unwrap();
        assert_eq!(
            Vec::from_iter(balls.iter().map(|(it, _)| (it.position.to_array(), it.radius))),
            [([0.0, 2.5], 0.25), ([0.5, 2.5], 0.125)]
        );
    }
}

#[test]
fn a_bad_file_is_refused_by_its_line() {
    let folder = folder_with("");
    let data = |atoms: &str| format!("title\n2 atoms\n-1 1 xlo xhi\n\n{atoms}");
    let cases = [
        ("x,y\n0,2.5", "line 1: there is no column `radius`"),
        ("x,y,radius,X\n0,2.5,0.1,0.5", "line 2: two columns"),
        ("x,y,radius\r\n\r\n0,2.5,0.1\r\n\r\n0,high,0.1", "line 5: `y` is \"high\""),
        ("x,y,radius\n0,2,5,0,1", "line 2: this row has 5 values"),
        ("x,y,radius\n0,\"2,500\",0.1", "decimal or thousands"),
        ("x;y;radius\n0,5;2.500;0,1", "another decimal mark"),
        ("x;y;radius\n0;2.500;1", "line 2: 2.500 could be a decimal or thousands"),
        ("x\ty\tradius\n0\t2,500\t1", "line 2: 2,500 could be a decimal or thousands"),
        ("time,x,y,radius\nn/a,0,2.5,0.1\n0,0.5,2.5,0.1", "line 2: `time` is"),
        ("time,x,y,radius\n1,0,2.5,0.1\n0,0.5,2.5,0.1", "frames must be in order"),
        ("x,y,radius,note\n0,2.5,0.1,\"5 inch\n0.5,2.5,0.1,b\n", "line 2: a quote is not closed"),
        ("x (mm),y,radius\n0,2.5,0.1", "no column `x` among [\"x (mm)\", "),
        ("x,y,radius\n0,2.5,nan", "no finite number"),
        ("x,y,radius\n0,2.5,-1", "line 2: the radius must be"),
        ("x,y,radius\n0,7,0.1", "outside the world"),
        ("id,x,y,radius\n1,0,2.5,0.1\n1,0.5,2.5,0.1", "line 3: this id is also that of line 2"),
        ("x,y,radius,material\n0,2.5,0.1,glas", "the nearest is \"glass\""),
        ("x,y,radius,body\n0,2.5,0.1,0", "rigid body"),
        (&data("Atoms # atomic\n\n1 1 0 2.5 0"), "line 5: only `atom_style sphere`"),
        (&data("Atoms\n\n1 1 0.1 1000 0 2.5 0"), "says 2 atoms, and it has 1"),
        ("ITEM: NUMBER OF ATOMS\n2\nITEM: ATOMS x y radius\n0 2.5 0.1", "cut short"),
        ("", "empty"),
    ];
    for (file, words) in cases {
        fs::write(folder.path().join("a.txt"), file).unwrap();
        let error = import(folder.path(), "file = 'a.txt'", "").unwrap_err().to_string();
        assert!(error.contains("a.txt") && error.contains(words), "{file:?}: {error}");
    }
}

#[test]
fn a_density_is_per_cubic_meter_in_any_units_and_unused_types_are_named() {
    let folder =
        folder_with("world = { min = [0, 0], max = [800, 600], units_per_meter = 100 }\nimport = [{ file = 'a.csv' }]");
    fs::write(folder.path().join("a.csv"), "x,y,radius,density,type\n400,300,10,3000,1\n200,300,10,3000,2").unwrap();
    let outcome = trundle_in(folder.path(), "run scene.toml --time 0 --out end.csv").expect(0);
    let mass = 4.0 * std::f64::consts::PI;
    assert_near!(Table::read(&folder.path().join("end.csv")).column("mass")[0], mass, 1e-12, "mass");
    assert!(outcome.errors.contains("types all become `default`"), "{outcome:?}");
    assert!(outcome.output.contains(&format!("potential {:.1},", 2.0 * mass * 9.81 * 3.0)), "{outcome:?}");
}
