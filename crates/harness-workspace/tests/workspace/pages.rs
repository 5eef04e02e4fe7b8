use harness_workspace::text::{PageRequest, page};

use crate::project::assert_refused;

fn lines(start: usize, end: usize) -> PageRequest {
    PageRequest { start_line: Some(start), end_line: Some(end), start_column: None }
}

#[test]
fn a_page_says_its_range() {
    assert_eq!(page("a\nb\nc\n", PageRequest::default(), 999).unwrap(), "[lines 1-3 of 3]\na\nb\nc\n");
    assert_eq!(page("a\nb\nc", lines(2, 9), 999).unwrap(), "[lines 2-3 of 3]\nb\nc");
    assert_eq!(page("", PageRequest::default(), 999).unwrap(), "[empty file]");
    assert_refused(page("a\n", lines(2, 3), 999), "ends at line 1");
    assert_refused(page("a\nb\n", lines(2, 1), 999), "before start_line");
    assert_refused(page("é\n", PageRequest { start_column: Some(3), ..lines(1, 1) }, 999), "has 1 character");
}

#[test]
fn following_the_pages_gives_the_whole_text() {
    for seed in 0..200 {
        let mut random = fastrand::Rng::with_seed(seed);
        let alphabet: Vec<_> = format!("\n{}", "aé漢😀".repeat(random.usize(1..40))).chars().collect();
        let text: String = (0..600).map(|_| *random.choice(&alphabet).unwrap()).collect();
        let budget = random.usize(150..400);
        let (mut request, mut seen) = (PageRequest::default(), String::new());
        loop {
            let shown = page(&text, request, budget).unwrap();
            assert!(shown.len() <= budget);
            let body = shown.split_once('\n').unwrap().1;
            let Some((body, notice)) = body.split_once("\n[cut:") else {
                seen += body;
                break;
            };
            let mut numbers = notice.split(['=', ' ', ']']).filter_map(|word| word.parse().ok());
            request = PageRequest { start_line: numbers.next(), start_column: numbers.next(), end_line: None };
            seen += body;
            seen.extend(request.start_column.is_none().then_some('\n'));
        }
        assert_eq!(seen, text, "seed {seed}");
    }
}
