//! What `read_file` and `@` make of images, PDFs and notebooks.

use base64::prelude::{BASE64_STANDARD, Engine};
use image::{DynamicImage, GenericImageView, ImageFormat};

use crate::kit::*;

const SECRET: &str = "n7Qw2LxV9rTb4KzP8mYc";

pub fn png(width: u32, height: u32) -> Vec<u8> {
    let mut file = std::io::Cursor::new(Vec::new());
    DynamicImage::new_luma8(width, height).write_to(&mut file, ImageFormat::Png).unwrap();
    file.into_inner()
}

/// A PDF with these drawing instructions on its pages, which are narrow so that they are quick to draw.
pub fn pdf(pages: &[&str]) -> Vec<u8> {
    let kids: String = (0..pages.len()).map(|index| format!("{} 0 R ", 4 + 2 * index)).collect();
    let mut objects = vec![
        "<< /Type /Catalog /Pages 2 0 R >>".to_owned(),
        format!("<< /Type /Pages /Kids [{kids}] /Count {} /MediaBox [0 0 784 49] >>", pages.len()),
        "<< /Type /Font /Subtype /Type1 /BaseFont /Helvetica >>".to_owned(),
    ];
    for page in pages {
        let content = objects.len() + 2;
        objects.push(format!(
            "<< /Type /Page /Parent 2 0 R /Resources << /Font << /F 3 0 R >> >> /Contents {content} 0 R >>"
        ));
        objects.push(format!("<< /Length {} >>\nstream\n{page}\nendstream", page.len()));
    }
    let (mut file, mut table) = ("%PDF-1.4\n".to_owned(), "0000000000 65535 f \n".to_owned());
    for (object, number) in objects.iter().zip(1..) {
        table += &format!("{:010} 00000 n \n", file.len());
        file += &format!("{number} 0 obj\n{object}\nendobj\n");
    }
    let (size, start) = (objects.len() + 1, file.len());
    format!("{file}xref\n0 {size}\n{table}trailer\n<< /Size {size} /Root 1 0 R >>\nstartxref\n{start}\n%%EOF\n").into()
}

pub fn words(text: &str) -> String {
    format!("BT /F 12 Tf 10 30 Td ({text}) Tj ET")
}

/// Every image in a request, in any of the three APIs.
pub fn images_in(request: &Recorded) -> Vec<DynamicImage> {
    let history = Value::from(request.history()).to_string();
    let encoded = history.split(['"', ',']).filter(|piece| piece.starts_with("iVBORw0KGgo"));
    encoded.map(|piece| image::load_from_memory(&BASE64_STANDARD.decode(piece).unwrap()).unwrap()).collect()
}

fn sizes_in(request: &Recorded) -> Vec<(u32, u32)> {
    images_in(request).iter().map(GenericImageView::dimensions).collect()
}

fn read_pages(path: &str, pages: &str) -> Answer {
    Answer::call("read_file", json!({"path": path, "pages": pages}))
}

fn notebook() -> String {
    let plot = BASE64_STANDARD.encode(png(6, 4));
    let outputs = json!([
        {"output_type": "stream", "text": ["first\n", "second\n"]},
        {"output_type": "display_data", "data": {"image/png": format!("{plot}\n"), "text/plain": ["<Figure>"]}},
        {"output_type": "error", "ename": "KeyError", "evalue": "'x'", "traceback": ["\u{1b}[31mline 2\u{1b}[0m"]},
    ]);
    let cells = json!([
        {"cell_type": "markdown", "source": format!("# Sales\n![](data:image/png;base64,{plot}) end")},
        {"cell_type": "code", "source": ["total = 1\n", "print(\"done\")"], "outputs": outputs},
    ]);
    format!("{:#}", json!({"cells": cells, "nbformat": 4}))
}

#[test]
fn an_image_reaches_the_model_in_every_api_and_a_large_one_is_scaled() {
    for api in Api::ALL {
        let project = Project::new().speaking(api);
        project.write("small", png(5, 3));
        project.write("wide.jpg", png(4000, 40));
        let run = project.run(script![read_call("small"), read_call("wide.jpg"), done()], &[]).exits(0);
        assert_eq!(sizes_in(&run.requests[2]), [(5, 3), (2000, 20)]);
        assert_has(run.requests[2].text(), &["[Image, 5x3]", "4000x40, shown at 2000x20"]);
    }
}

#[test]
fn a_mention_attaches_each_kind_and_its_images_outlast_a_restart() {
    let project = Project::with(&[("n.ipynb", &notebook())]);
    project.write("shot.png", png(5, 3));
    project.write("broken.png", PNG);
    project.write("a.pdf", [&b"\r\n"[..], &pdf(&[&words("Terms apply")])].concat());
    let server = Server::start(script![done()]);
    project.output(&server, &["run", "See @shot.png, @broken.png, @a.pdf and @n.ipynb"]).exits(0);
    let first = &server.requests()[0];
    assert_eq!(sizes_in(first), [(5, 3)]);
    assert_has(first.text(), &["broken.png cannot be read: it is damaged", "Terms apply", "total = 1"]);
    project.write("shot.png", "changed since");
    assert_extends(&project.run(script![done()], &["--continue"]).exits(0).requests[0], first);
}

#[test]
fn a_pdf_comes_as_text_and_a_page_that_is_named_or_has_no_text_as_an_image_too() {
    let project = Project::new();
    let spaced = "BT /F 12 Tf 10 30 Td [(Ker) 20 (ned) -300 (words)] TJ 0 -14 Td 2 Tr (Outlined) Tj ET";
    project.write("a.pdf", pdf(&[spaced, "1 0 0 rg 0 0 392 49 re f", &words("Third")]));
    let calls = script![read_call("a.pdf"), read_pages("a.pdf", "3"), read_pages("a.pdf", "4-"), done()];
    let run = project.run(calls, &[]).exits(0);
    let results = run.results();
    assert_has(&results[0], &["[page 1 of 3]\nKerned words\nOutlined\n[page 2 of 3, with its image]", "Third"]);
    assert_lacks(&results[1], &["Kerned"]);
    assert_has(&results[2], &["no page 4. The last is 3."]);
    let [scan, third] = &images_in(&run.requests[3])[..] else { panic!("two images were expected") };
    assert_eq!([scan.get_pixel(100, 50).0, scan.get_pixel(1400, 50).0], [[255, 0, 0, 255], [255; 4]]);
    assert!(third.pixels().any(|(_, _, pixel)| pixel[0] < 100), "its letters are drawn");
}

#[test]
fn a_secret_in_a_pdf_is_masked_and_its_page_is_not_shown() {
    let project = Project::with(&[(".env", &format!("API_TOKEN={SECRET}\n"))]);
    project.write("a.pdf", pdf(&[&words(&format!("Use {SECRET} here"))]));
    let run = project.run(script![read_pages("a.pdf", "1"), done()], &[]).exits(0);
    assert_has(&run.results()[0], &["Use ", "images are left out"]);
    assert_lacks(run.requests[1].text(), &[SECRET]);
    assert_eq!(sizes_in(&run.requests[1]), []);
}

#[test]
fn a_notebook_comes_as_cells_and_can_still_be_edited_or_mended() {
    let project = Project::with(&[("n.ipynb", &notebook()), ("torn.ipynb", "{\n<<<<<<< ours\n")]);
    let edit =
        Answer::call("replace_in_file", json!({"path": "n.ipynb", "old_text": "total = 1", "new_text": "total = 2"}));
    let calls = script![read_call("n.ipynb"), read_pages("n.ipynb", "2"), edit, read_call("torn.ipynb"), done()];
    let run = project.run(calls, &["--mode", "accept_edits"]).exits(0);
    let results = run.results();
    assert_has(
        &results[0],
        &["# Sales", ") end", "total = 1\nprint(\"done\")", "first\nsecond", "KeyError: 'x'\nline 2"],
    );
    assert_lacks(run.requests[1].text(), &["iVBOR"]);
    assert_eq!(sizes_in(&run.requests[2]), [(6, 4)]);
    assert_has(project.read("n.ipynb"), &["total = 2"]);
    assert_has(&results[3], &["<<<<<<< ours"]);
}

#[test]
fn a_file_past_a_limit_or_a_wrong_range_fails_with_the_cause() {
    let project = Project::new();
    project
        .write("vast.gif", b"GIF89a\xff\xff\xff\xff\x80\0\0\0\0\0\xff\xff\xff,\0\0\0\0\x01\0\x01\0\0\x02\x02D\x01\0;");
    project.write("heavy.png", [png(1, 1), vec![0; 17 << 20]].concat());
    project.write("hollow.pdf", "%PDF-1.7\nnothing\n");
    let calls = script![
        read_call("vast.gif"),
        read_call("heavy.png"),
        read_call("hollow.pdf"),
        read_pages("hollow.pdf", "x"),
        done()
    ];
    let results = project.run(calls, &[]).exits(0).results();
    for (result, cause) in
        results.iter().zip(["65535x65535 pixels", "maxFileBytes", "it is damaged", "one number or one range"])
    {
        assert_has(result, &[cause]);
    }
}

#[test]
fn no_damage_ends_the_task_or_sends_a_broken_image() {
    let mut rng = fastrand::Rng::with_seed(7);
    let project = Project::new();
    let deep = ["[".repeat(200_000), "q ".repeat(50_000)].map(|page| pdf(&[&format!("{} {page}", words("Deep"))]));
    let damaged = (0..18).map(|round| {
        let mut file =
            [png(9, 9), pdf(&[&words("Hello")]), br#"{"cells": [{"source": ["a"]}]}"#.into()][round % 3].clone();
        for _ in 0..rng.usize(1..6) {
            let place = rng.usize(12..file.len());
            file[place] = rng.u8(..);
        }
        file.truncate(if rng.bool() { rng.usize(12..file.len()) } else { file.len() });
        file
    });
    let mut reads = read_call("0.ipynb");
    for (number, file) in deep.into_iter().chain(damaged).enumerate() {
        project.write(&format!("{number}.ipynb"), file);
        if number > 0 {
            reads = reads.and_call("read_file", json!({"path": format!("{number}.ipynb")}));
        }
    }
    let run = project.run(script![reads, done()], &[]).exits(0);
    assert_eq!(run.results().len(), 20);
    images_in(&run.requests[1]);
}
