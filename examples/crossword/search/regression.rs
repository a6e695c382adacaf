//! Least squares for samples that come in groups, where only the differences within a group count.

use std::array::from_fn;

pub struct Sample<const N: usize> {
    pub terms: [f64; N],
    pub result: f64,
}

#[derive(Clone, Copy, Debug)]
pub struct Estimate {
    pub weight: f64,
    /// Its standard error, with the group as the unit.
    pub error: f64,
}

/// The weight of each term, or the place of a term that the samples cannot tell from the others.
pub fn regress<const N: usize>(mut groups: Vec<Vec<Sample<N>>>) -> Result<[Estimate; N], usize> {
    groups.iter_mut().for_each(|group| centre(group));
    let total = |part: &dyn Fn(&Sample<N>) -> f64| groups.iter().flatten().map(part).sum::<f64>();
    let inverse = invert(from_fn(|row| from_fn(|column| total(&|sample| sample.terms[row] * sample.terms[column]))))?;
    let moments = from_fn(|term| total(&|sample| sample.terms[term] * sample.result));
    let weights = inverse.map(|row| dot(&row, &moments));
    Ok(from_fn(|term| {
        let pull =
            |sample: &Sample<N>| dot(&inverse[term], &sample.terms) * (sample.result - dot(&weights, &sample.terms));
        let variance: f64 = groups.iter().map(|group| group.iter().map(pull).sum::<f64>().powi(2)).sum();
        Estimate { weight: weights[term], error: variance.sqrt() }
    }))
}

fn centre<const N: usize>(group: &mut [Sample<N>]) {
    let mean = |part: &dyn Fn(&Sample<N>) -> f64| group.iter().map(part).sum::<f64>() / group.len() as f64;
    let (terms, result): ([f64; N], _) =
        (from_fn(|term| mean(&|sample| sample.terms[term])), mean(&|sample| sample.result));
    for sample in group {
        *sample = Sample { terms: from_fn(|term| sample.terms[term] - terms[term]), result: sample.result - result };
    }
}

fn dot<const N: usize>(left: &[f64; N], right: &[f64; N]) -> f64 {
    left.iter().zip(right).map(|(left, right)| left * right).sum()
}

/// Gauss-Jordan elimination in place. A matrix of sums of products needs no exchange of rows.
fn invert<const N: usize>(mut matrix: [[f64; N]; N]) -> Result<[[f64; N]; N], usize> {
    for term in 0..N {
        let pivot = std::mem::replace(&mut matrix[term][term], 1.0);
        if pivot < 1e-6 {
            return Err(term);
        }
        let scaled = matrix[term].map(|entry| entry / pivot);
        for row in &mut matrix {
            let factor = std::mem::take(&mut row[term]);
            *row = from_fn(|column| row[column] - factor * scaled[column]);
        }
        matrix[term] = scaled;
    }
    Ok(matrix)
}
