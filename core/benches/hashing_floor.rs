//! Prints the microseconds that two SHA-256 streams of 200 KB take: interleaved, then one by one.

use std::hint::black_box;
use std::time::Instant;

use sha2::{Digest, Sha256};

fn median(mut work: impl FnMut()) -> f64 {
    let time = |_| {
        let start = Instant::now();
        work();
        start.elapsed().as_secs_f64() * 1e6
    };
    let mut times: Vec<f64> = (0..2001).map(time).collect();
    times.sort_by(f64::total_cmp);
    times[times.len() / 2]
}

fn main() {
    let (old, new) = (vec![[1; 64]; 200_000 / 64], vec![[2; 64]; 200_000 / 64]);
    let interleaved =
        median(|| guarded_edits::host::compress_pair(black_box(&mut [[0; 8]; 2]), [&old, &new]));
    let apart = median(|| _ = black_box([&old, &new].map(|text| Sha256::digest(text.as_flattened()))));
    println!("{interleaved} {apart}");
}
