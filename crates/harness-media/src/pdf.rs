//! A PDF's pages as text, and as pictures where the text is not enough.

use hayro::hayro_interpret::font::{Glyph, GlyphRun};
use hayro::hayro_interpret::hayro_cmap::BfString;
use hayro::hayro_interpret::{
    BlendMode, ClipPath, Context, Device, DrawMode, DrawProps, Image, ImageDrawProps, InterpreterCache,
    InterpreterSettings, SoftMask, interpret_page,
};
use hayro::hayro_syntax::page::Page;
use hayro::hayro_syntax::{LoadPdfError, Pdf};
use hayro::kurbo::{Affine, BezPath, Point, Rect};
use hayro::vello_cpu::color::palette::css::WHITE;
use hayro::{PixmapSettings, RenderCache, RenderSettings};
use image::RgbaImage;

use crate::parts::{self, Paginated};
use crate::{Converted, MediaError, PartRange, picture};

/// Enough to read a footnote on an A4 page.
const PAGE_SIDE: f32 = 1568.0;
/// Glyphs are measured in thousandths of the font's size.
const EM: f64 = 1000.0;
const WORD_GAP: f64 = 0.15 * EM;
const LINE_GAP: f64 = 0.6 * EM;
const PARAGRAPH_GAP: f64 = 1.8 * EM;
const HEADING: &str = "[A PDF's text. Ask for up to 4 `pages` to see them as images too.]\n";

struct Pages<'a> {
    pages: &'a [Page<'a>],
    fonts: InterpreterCache<'a>,
    drawing: RenderCache<'a>,
}

pub(crate) fn convert(bytes: Vec<u8>, selection: Option<PartRange>, budget: usize) -> Result<Converted, MediaError> {
    let pdf = Pdf::new(bytes).map_err(|cause| match cause {
        LoadPdfError::Decryption(_) => MediaError::Encrypted,
        LoadPdfError::Invalid => MediaError::damaged("no pages were found"),
    })?;
    let pages = Pages { pages: pdf.pages(), fonts: InterpreterCache::new(), drawing: RenderCache::new() };
    let mut shown = parts::show(&pages, selection, budget.saturating_sub(HEADING.len()))?;
    if selection.is_none() {
        shown.text.insert_str(0, HEADING);
    }
    Ok(shown)
}

impl Paginated for Pages<'_> {
    const NOUN: &'static str = "page";

    fn count(&self) -> usize {
        self.pages.len()
    }

    fn text(&self, index: usize) -> String {
        let (page, mut collector) = (&self.pages[index], TextCollector::default());
        let everywhere = Rect::new(-1e6, -1e6, 1e6, 1e6);
        let mut context =
            Context::new(Affine::IDENTITY, everywhere, &self.fonts, page.xref(), InterpreterSettings::default());
        interpret_page(page, &mut context, &mut collector);
        collector.text
    }

    /// A scan has no text, and some fonts do not say which letters they draw.
    fn images(&self, index: usize, text: &str, is_singled_out: bool) -> Vec<Vec<u8>> {
        let is_unreadable = text.matches(char::REPLACEMENT_CHARACTER).count() * 4 >= text.trim().chars().count();
        (is_singled_out || is_unreadable).then(|| self.draw(index)).flatten().into_iter().collect()
    }
}

impl Pages<'_> {
    fn draw(&self, index: usize) -> Option<Vec<u8>> {
        let page = &self.pages[index];
        let (width, height) = page.render_dimensions();
        let scale = PAGE_SIDE / width.max(height);
        let size = PixmapSettings { x_scale: scale, y_scale: scale, bg_color: WHITE };
        let drawn =
            hayro::render(page, &self.drawing, &InterpreterSettings::default(), &RenderSettings::default(), &size);
        let pixels =
            RgbaImage::from_raw(drawn.width().into(), drawn.height().into(), drawn.data_as_u8_slice().to_vec());
        Some(picture::encode(&pixels?.into(), false).ok()?.file)
    }
}

/// Takes the glyphs in the order in which they are drawn. A PDF need not hold spaces or line breaks, so they come from
/// the gaps.
#[derive(Default)]
struct TextCollector {
    text: String,
    /// Where the last glyph ended.
    end: Option<Point>,
    /// Where the last run began, and how many glyphs it had.
    run: Option<(Affine, usize)>,
}

impl TextCollector {
    fn add(&mut self, glyph: &Glyph<'_>, transform: Affine) {
        let width = match glyph {
            Glyph::Outline(glyph) => glyph.advance_width(),
            Glyph::Type3(glyph) => glyph.advance_width(),
        };
        let end = transform * Point::new(width.map_or(EM / 2.0, f64::from), 0.0);
        if let Some(last_end) = self.end.replace(end) {
            // In the glyph's own space, where a line runs along x however the page is turned.
            let behind = transform.inverse() * last_end;
            if behind.y.abs() > LINE_GAP {
                self.text.truncate(self.text.trim_end_matches(' ').len());
                self.text += if behind.y.abs() > PARAGRAPH_GAP { "\n\n" } else { "\n" };
            } else if behind.x < -WORD_GAP && !self.text.ends_with(' ') {
                self.text.push(' ');
            }
        }
        match glyph.as_unicode() {
            Some(BfString::Char(letter)) => self.text.push(letter),
            Some(BfString::String(letters)) => self.text += &letters,
            None => self.text.push(char::REPLACEMENT_CHARACTER),
        }
    }
}

impl<'a> Device<'a> for TextCollector {
    fn draw_glyph_run(&mut self, run: &GlyphRun<'_, 'a>, props: DrawProps<'a>, _: &DrawMode) {
        let this_run = run.glyphs().first().map(|first| (props.transform * first.transform(), run.glyphs().len()));
        // Text that is both filled and outlined is drawn twice.
        if std::mem::replace(&mut self.run, this_run) != this_run {
            run.glyphs().iter().for_each(|glyph| self.add(glyph, props.transform * glyph.transform()));
        }
    }

    fn draw_path(&mut self, _: &BezPath, _: DrawProps<'a>, _: &DrawMode) {}
    fn draw_image(&mut self, _: Image<'a, '_>, _: ImageDrawProps<'a>) {}
    fn push_clip_path(&mut self, _: &ClipPath) {}
    fn pop_clip(&mut self) {}
    fn push_transparency_group(&mut self, _: f32, _: Option<SoftMask<'a>>, _: BlendMode, _: bool, _: bool) {}
    fn pop_transparency_group(&mut self) {}
}
