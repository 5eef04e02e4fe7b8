//! Shows a run of a document's numbered parts: a PDF's pages, or a notebook's cells.

use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::{Converted, MediaError};

const MAX_IMAGES: usize = 4;
/// Room for the line that says where to go on.
const ENDING_BYTES: usize = 100;

/// Parts count from 1, and `last` is included.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct PartRange {
    first: usize,
    last: usize,
}

impl FromStr for PartRange {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (first, last) = text.split_once('-').unwrap_or((text, text));
        let last = if last.trim().is_empty() { Ok(usize::MAX) } else { last.trim().parse() };
        match (first.trim().parse(), last) {
            (Ok(first), Ok(last)) if (1..=last).contains(&first) => Ok(Self { first, last }),
            _ => Err("`pages` takes one number or one range, counted from 1: 3, 3-5 or 3-.".to_owned()),
        }
    }
}

pub(crate) trait Paginated {
    /// What a part is called.
    const NOUN: &str;

    fn count(&self) -> usize;
    fn text(&self, index: usize) -> String;
    /// `is_singled_out` when only a few parts were asked for, which is how a model asks for a close look.
    fn images(&self, index: usize, text: &str, is_singled_out: bool) -> Vec<Vec<u8>>;
}

/// Takes whole parts for as long as their text and images fit.
pub(crate) fn show<D: Paginated>(
    document: &D,
    selection: Option<PartRange>,
    budget_bytes: usize,
) -> Result<Converted, MediaError> {
    let (noun, count, mut shown) = (D::NOUN, document.count(), Converted::default());
    let PartRange { first, last } = selection.unwrap_or(PartRange { first: 1, last: usize::MAX });
    if count == 0 {
        return Ok(Converted { text: format!("[no {noun}s]"), ..shown });
    }
    if first > count {
        return Err(MediaError::PastTheEnd { noun: noun.to_owned(), first, count });
    }
    let is_singled_out = last - first < MAX_IMAGES;
    for number in first..=last.min(count) {
        let text = document.text(number - 1);
        let mut images = document.images(number - 1, &text, is_singled_out);
        let attached = match images.len() {
            0 => String::new(),
            1 => ", with its image".to_owned(),
            all => format!(", with {} of its {all} images", all.min(MAX_IMAGES)),
        };
        images.truncate(MAX_IMAGES);
        let part = format!("[{noun} {number} of {count}{attached}]\n{}\n", text.trim_end());
        let fits = shown.text.len() + part.len() + ENDING_BYTES <= budget_bytes
            && shown.images.len() + images.len() <= MAX_IMAGES;
        if !fits && number > first {
            let end = if last < count { last.to_string() } else { String::new() };
            shown.text += &format!("[cut: continue with pages=\"{number}-{end}\"]\n");
            break;
        }
        shown.text += &part;
        shown.images.extend(images);
    }
    Ok(shown)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each part's length, and how many images it has.
    struct Sample(Vec<(usize, usize)>);

    impl Paginated for Sample {
        const NOUN: &str = "page";

        fn count(&self) -> usize {
            self.0.len()
        }

        fn text(&self, index: usize) -> String {
            format!("<{index}>{}", "x".repeat(self.0[index].0))
        }

        fn images(&self, index: usize, _: &str, _: bool) -> Vec<Vec<u8>> {
            vec![vec![index as u8]; self.0[index].1]
        }
    }

    #[test]
    fn following_the_cuts_shows_every_part_and_image_once() {
        for seed in 0..100 {
            let mut rng = fastrand::Rng::with_seed(seed);
            let sample = Sample((0..rng.usize(1..30)).map(|_| (rng.usize(..400), rng.usize(..3))).collect());
            let (budget, mut selection, mut all) = (rng.usize(600..3000), None, Converted::default());
            loop {
                let shown = show(&sample, selection, budget).unwrap();
                assert!(shown.text.len() <= budget && shown.images.len() <= MAX_IMAGES, "seed {seed}");
                all.text += &shown.text;
                all.images.extend(shown.images);
                let Some(next) = shown.text.split('"').nth(1) else { break };
                selection = Some(next.parse().unwrap());
            }
            for (index, (_, images)) in sample.0.iter().enumerate() {
                assert_eq!(all.text.matches(&format!("<{index}>")).count(), 1, "seed {seed}");
                assert_eq!(all.images.iter().filter(|image| **image == [index as u8]).count(), *images, "seed {seed}");
            }
        }
    }

    #[test]
    fn a_selection_is_one_number_or_one_range() {
        assert_eq!(" 2 - 5".parse(), Ok(PartRange { first: 2, last: 5 }));
        assert_eq!("7".parse(), Ok(PartRange { first: 7, last: 7 }));
        for wrong in ["0", "5-2", "1,3", "-", "two"] {
            assert!(wrong.parse::<PartRange>().is_err(), "{wrong}");
        }
    }
}
