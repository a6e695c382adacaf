//! The paper's results, ours, and how far apart they may be.

use std::fmt;
use std::ops::RangeInclusive;

use ruminate::experiment::{Curve, Estimate, Summary};

use crate::{Outcome, PAPER, SIZES};

/// The model's means and standard deviations, solved as a Markov chain.
const EXACT: &str = include_str!("../../tests/fixtures/search-expected.csv");
/// In standard errors. A correct model has some mean further out than this about once in 2,000 tries.
const EXACT_TOLERANCE: f64 = 4.5;

#[derive(Default)]
pub struct Comparison {
    /// The figure, the result, the paper's value, ours and the tolerance; and whether it is met.
    rows: Vec<([String; 5], bool)>,
}

impl Comparison {
    pub fn holds(&self) -> bool {
        self.rows.iter().all(|(_, holds)| *holds)
    }

    fn add(&mut self, cells: [&str; 5], holds: bool) {
        self.rows.push((cells.map(str::to_owned), holds));
    }

    /// Figure 3: the fitted curve and the means themselves both lie near the paper's curve.
    pub fn curve(&mut self, figure: &str, summary: &Summary) -> Outcome {
        let series = &summary.series()[0];
        let (measure, fit) = (series.measure, series.fit(Curve::Power)?);
        let (a, b) = paper_curve(measure)?;
        let (usual, smallest, exponent) = match measure {
            "depth" => (0.15, 0.15, 0.03),
            "rate" => (0.07, 0.07, 0.015),
            _ => (0.12, 0.17, 0.03),
        };
        let (paper, ours) = (format!("{a:.3} n^{b:.3}"), format!("{:.3} n^{:.3}", fit.a, fit.b));
        self.add([figure, measure, &paper, &ours, &format!("exponent ±{exponent}")], (fit.b - b).abs() <= exponent);
        for (sizes, name, tolerance) in [(&SIZES[1..2], "at 1,000", smallest), (&SIZES[2..], "from 5,000", usual)] {
            let mut widest: f64 = 0.0;
            for &size in sizes {
                let paper = Curve::Power.at(a, b, size.into());
                for ours in [estimate(summary, measure, size)?.value, fit.at(size.into())] {
                    widest = widest.max((ours / paper - 1.0).abs());
                }
            }
            let result = format!("  widest gap {name}");
            self.add(
                [figure, &result, "", &percent(widest), &format!("{:.0}%", tolerance * 100.0)],
                widest <= tolerance,
            );
        }
        if measure == "depth" {
            let novice = estimate(summary, measure, 0)?.value;
            self.add([figure, "  at 0 chunks", "under 1", &format!("{novice:.2}"), "under 1"], novice < 1.0);
        }
        Ok(())
    }

    /// Figure 4a: heuristics give way to chunks, and chunks to templates.
    pub fn sources(&mut self, summary: &Summary) -> Outcome {
        for (size, source) in
            [(0, "heuristic"), (1000, "chunk"), (5000, "chunk"), (10_000, "chunk"), (150_000, "template")]
        {
            let share = estimate(summary, source, size)?.value;
            self.add(["4a", &format!("plies by {source} at {size}"), "most", &percent(share), "over 50%"], share > 0.5);
        }
        Ok(())
    }

    /// Figure 4b.
    pub fn stops(&mut self, summary: &Summary) -> Outcome {
        let claims: [(_, _, _, RangeInclusive<f64>); 3] = [
            (0, "no-move", "about 65%", 61.0..=69.0),
            (0, "fuzziness", "just under 25%", 20.0..=25.0),
            (150_000, "evaluation", "about 75%", 72.0..=78.0),
        ];
        for (size, reason, paper, allowed) in claims {
            let share = estimate(summary, &format!("stop={reason}"), size)?.value;
            let (result, tolerance) =
                (format!("stops by {reason} at {size}"), format!("{}–{}%", allowed.start(), allowed.end()));
            self.add(["4b", &result, paper, &percent(share), &tolerance], allowed.contains(&(share * 100.0)));
        }
        Ok(())
    }

    /// Figure 5: each curve rises overall, and yet some stronger players search less deeply than weaker ones.
    pub fn small_samples(&mut self, summary: &Summary) -> Outcome {
        for series in summary.series() {
            let depths: Vec<_> = series.estimates.iter().map(|estimate| estimate.value).collect();
            let dips = depths.array_windows().filter(|[weaker, stronger]| stronger < weaker).count();
            let exponent = series.fit(Curve::Power)?.b;
            let (name, ours) = (series.group[0].to_string().to_lowercase(), format!("n^{exponent:.3}, {dips} dips"));
            let rises = exponent > 0.0 && depths.last() > depths.first();
            self.add(["5", &name, "rises, with dips", &ours, "a rise, a dip"], rises && dips > 0);
        }
        Ok(())
    }

    /// Whether the rules are the model that they are meant to be, whatever the paper says.
    pub fn exact_solution(&mut self, summary: &Summary) -> Outcome {
        let mut gaps = Vec::new();
        for row in csv::Reader::from_reader(EXACT.as_bytes()).deserialize() {
            let (size, measure, mean, sd): (i32, String, f64, f64) = row?;
            let ours = estimate(summary, &measure, size)?;
            gaps.push(if ours.value == mean { 0.0 } else { (ours.value - mean).abs() / sd * (ours.n as f64).sqrt() });
        }
        let widest = gaps.iter().copied().fold(0.0, f64::max);
        let (result, ours) = (format!("{} exactly solved means", gaps.len()), format!("within {widest:.1} SE"));
        self.add(["", &result, "", &ours, &format!("{EXACT_TOLERANCE} SE")], widest <= EXACT_TOLERANCE);
        Ok(())
    }
}

impl fmt::Display for Comparison {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let header = ["Figure", "Result", "Paper", "Ours", "Tolerance"].map(str::to_owned);
        let verdicts = self.rows.iter().map(|(cells, holds)| (cells, if *holds { "yes" } else { "NO" }));
        for ([figure, result, paper, ours, tolerance], met) in [(&header, "Met")].into_iter().chain(verdicts) {
            writeln!(out, "{figure:7} {result:30} {paper:17} {ours:17} {tolerance:16} {met}")?;
        }
        Ok(())
    }
}

fn estimate<'a>(summary: &'a Summary, measure: &str, size: i32) -> Outcome<&'a Estimate> {
    summary.get(measure, &[size.into()]).ok_or_else(|| format!("there is no `{measure}` for {size} chunks").into())
}

/// The prefactor and the exponent, from the file that the figures draw them from.
fn paper_curve(measure: &str) -> Outcome<(f64, f64)> {
    let rows = csv::Reader::from_path(PAPER)?.into_records().collect::<Result<Vec<_>, _>>()?;
    let row = rows.iter().find(|row| &row[1] == measure).ok_or("the paper has no such curve")?;
    Ok((row[3].parse()?, row[4].parse()?))
}

fn percent(share: f64) -> String {
    format!("{:.1}%", share * 100.0)
}
