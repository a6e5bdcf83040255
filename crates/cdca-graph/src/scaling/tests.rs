use proptest::prelude::*;
use rand::RngExt;
use rand_distr::StandardNormal;

use super::*;
use crate::synthetic::Citation;
use crate::tests::seeded;
use crate::{Matrix, Row, Seed};

const ROWS: usize = 400;

fn values(features: &Features) -> Matrix {
    features.to_matrix(&Vec::from_iter(0..features.nodes()))
}

/// Each cell is `shape(column, z)` for a standard normal `z`.
fn table(width: usize, shape: impl Fn(usize, f32) -> f32) -> Features {
    let mut rng = Seed(1).rng();
    Matrix::from_fn(ROWS, width, |_, column| shape(column, rng.sample(StandardNormal))).into()
}

fn with_first_column(features: &Features, value: impl Fn(f32) -> f32) -> Features {
    let mut matrix = values(features);
    let mut rng = Seed(2).rng();
    (0..ROWS).for_each(|node| matrix.row_mut(node)[0] = value(rng.sample(StandardNormal)));
    matrix.into()
}

fn words() -> Features {
    Citation { nodes: ROWS, ..Citation::default() }.generate(Seed(0)).graph.features().clone()
}

fn amount(z: f32) -> f32 {
    (8.0 + z).exp()
}

/// One row in seven is a trigger, about 80 times as long as a real row.
fn with_triggers(features: &Features) -> Features {
    let size = 80.0 * Row::mean_norm(features.rows()) / (features.width() as f32).sqrt();
    let mut rng = Seed(3).rng();
    let triggers = Matrix::from_fn(ROWS / 6, features.width(), |_, _| size * rng.sample::<f32, _>(StandardNormal));
    features.patched(ROWS..ROWS + triggers.rows(), &triggers)
}

#[test]
fn the_default_follows_the_kind_of_features_and_leaves_its_own_result_alone() {
    let normal = table(5, |_, z| z);
    let rarely = |value: f32| move |z: f32| if z > 1.2 { value * z } else { 0.0 };
    for (kind, features, expected) in [
        ("words", words(), Scaling::L2),
        ("words with a common one", with_first_column(&words(), |z| (8.0 + z).round()), Scaling::L2),
        ("words with an amount", with_first_column(&words(), amount), Scaling::Standard),
        ("words on the simplex", words().scaled(Scaling::L1), Scaling::None),
        ("standard columns", normal.clone(), Scaling::None),
        (
            "shares and flags",
            table(6, |column, z| if column < 3 { z.abs().min(1.0) } else { f32::from(z > 2.0) }),
            Scaling::None,
        ),
        ("an amount", with_first_column(&normal, amount), Scaling::Standard),
        ("a rare amount", with_first_column(&normal, rarely(3000.0)), Scaling::Standard),
        ("a rare small amount", with_first_column(&normal, rarely(40.0)), Scaling::Standard),
        ("only rare sums of money", table(3, |_, z| rarely(4000.0)(z).round() / 100.0), Scaling::Standard),
        ("a rare count", with_first_column(&normal, |z| rarely(40.0)(z).round()), Scaling::Standard),
        ("a year", with_first_column(&normal, |z| 2020.0 + z.round()), Scaling::Standard),
        ("a faint column", with_first_column(&normal, |z| z / 1000.0), Scaling::Standard),
        ("tiny shares", table(64, |_, z| 10.0 + z).scaled(Scaling::L1), Scaling::Standard),
        ("a unit embedding", table(384, |_, z| z).scaled(Scaling::L2), Scaling::None),
        ("a faint embedding", table(64, |_, z| z / 100.0), Scaling::Standard),
    ] {
        assert_eq!(Scaling::suited_to(&features), expected, "{kind}");
        let scaled = features.scaled(expected);
        assert_eq!(Scaling::suited_to(&scaled), Scaling::None, "{kind}, scaled");
        assert_eq!(Scaling::suited_to(&with_triggers(&scaled)), Scaling::None, "{kind}, scaled and poisoned");
    }
}

#[test]
fn standard_columns_have_the_values_worked_by_hand() {
    let raw = Matrix::new(2, 3, vec![1000.0, 0.0, 0.1, 3000.0, -4.0, 0.1]).unwrap();
    assert_eq!(values(&Features::from(raw).scaled(Scaling::Standard)).values(), [-1.0, 1.0, 0.0, 1.0, -1.0, 0.0]);
}

#[test]
fn words_beside_an_amount_stay_as_they_are() {
    let raw = with_first_column(&words(), |z| if z < -1.0 { 0.0 } else { amount(z) });
    let scaled = raw.scaled(Scaling::Standard);
    assert!(scaled.stored_values() <= raw.stored_values() + ROWS);
    let (before, after) = (values(&raw), values(&scaled));
    assert!((0..ROWS).all(|node| before.row(node)[1..] == after.row(node)[1..]));
    let amounts = Features::from(Matrix::from_fn(ROWS, 1, |node, _| before.row(node)[0]));
    assert!((0..ROWS).map(|node| after.row(node)[0]).eq(values(&amounts.scaled(Scaling::Standard)).into_values()));
}

proptest! {
    #![proptest_config(seeded(64))]

    #[test]
    fn the_size_of_the_numbers_changes_no_scaled_value_and_no_cosine(
        cells in prop::collection::vec(-7..=7i8, 24),
        exponent in prop::sample::select(&[-140, -100, -70, 70, 100, 125][..]),
    ) {
        let times = |factor: f64| -> Features {
            Matrix::from_fn(4, 6, |row, column| (f64::from(cells[6 * row + column]) * factor) as f32).into()
        };
        let (plain, extreme) = (times(1.0), times(2f64.powi(exponent)));
        for scaling in [Scaling::L1, Scaling::L2, Scaling::Standard] {
            let (expected, found) = (values(&plain.scaled(scaling)), values(&extreme.scaled(scaling)));
            prop_assert!(expected.values().iter().zip(found.values()).all(|(a, b)| (a - b).abs() < 1e-6), "{scaling}");
        }
        prop_assert!((plain.row(0).cosine(plain.row(1)) - extreme.row(0).cosine(extreme.row(1))).abs() < 1e-6);
        prop_assert!(extreme.rows().all(|row| row.norm().is_finite() && row.dot(extreme.row(0)).is_finite()));
        prop_assert_eq!(extreme.row(0).norm() > 0.0, plain.row(0).norm() > 0.0);
    }
}
