//! Brings an image within what every endpoint takes. The history outlives a change of model, so one size serves all.

use std::io::Cursor;

use image::codecs::jpeg::JpegEncoder;
use image::codecs::png::PngEncoder;
use image::metadata::Orientation;
use image::{DynamicImage, ImageDecoder, ImageError, ImageFormat, ImageReader, Rgb, RgbImage};

use crate::{Converted, MediaError};

/// Anthropic's limit for a request with many images. OpenAI scales to 2,048.
const MAX_SIDE: u32 = 2000;
/// Well under the 5 MB that one image may have, because a whole request is limited too.
const MAX_BYTES: usize = 1 << 20;
const MAX_MEGAPIXELS: u64 = 100;
const JPEG_QUALITY: u8 = 85;

pub(crate) struct Fitted {
    pub file: Vec<u8>,
    original: (u32, u32),
    shown: (u32, u32),
}

pub(crate) fn convert(bytes: Vec<u8>) -> Result<Converted, MediaError> {
    let Fitted { file, original, shown } = fit(bytes)?;
    let scaled = if shown == original { String::new() } else { format!(", shown at {}x{}", shown.0, shown.1) };
    Ok(Converted { text: format!("[Image, {}x{}{scaled}]", original.0, original.1), images: vec![file] })
}

/// Even a small image is decoded, because an endpoint would refuse each later request that holds a damaged one.
pub(crate) fn fit(bytes: Vec<u8>) -> Result<Fitted, MediaError> {
    let format = image::guess_format(&bytes).map_err(MediaError::damaged)?;
    let mut decoder =
        ImageReader::with_format(Cursor::new(&bytes), format).into_decoder().map_err(MediaError::damaged)?;
    let (width, height) = decoder.dimensions();
    if u64::from(width) * u64::from(height) > MAX_MEGAPIXELS * 1_000_000 {
        return Err(MediaError::TooManyPixels { width, height, limit: MAX_MEGAPIXELS });
    }
    let orientation = decoder.orientation().unwrap_or(Orientation::NoTransforms);
    let mut picture = DynamicImage::from_decoder(decoder).map_err(MediaError::damaged)?;
    // Some endpoints refuse an animated GIF, and some ignore a photo's orientation.
    let is_plain = format != ImageFormat::Gif && orientation == Orientation::NoTransforms;
    if is_plain && width.max(height) <= MAX_SIDE && bytes.len() <= MAX_BYTES {
        return Ok(Fitted { file: bytes, original: (width, height), shown: (width, height) });
    }
    picture.apply_orientation(orientation);
    encode(&picture, format == ImageFormat::Jpeg).map_err(MediaError::damaged)
}

/// PNG keeps small text sharp, so JPEG is only for photos and for what would be too large.
pub(crate) fn encode(picture: &DynamicImage, is_photo: bool) -> Result<Fitted, ImageError> {
    let original = (picture.width(), picture.height());
    let longest = original.0.max(original.1);
    let mut side = longest.min(MAX_SIDE);
    loop {
        let scaled = (side < longest).then(|| picture.thumbnail(side, side));
        let (scaled, mut file) = (scaled.as_ref().unwrap_or(picture), Vec::new());
        if !is_photo {
            scaled.write_with_encoder(PngEncoder::new(&mut file))?;
        }
        if is_photo || file.len() > MAX_BYTES {
            file.clear();
            on_white(scaled).write_with_encoder(JpegEncoder::new_with_quality(&mut file, JPEG_QUALITY))?;
        }
        if file.len() <= MAX_BYTES {
            return Ok(Fitted { file, original, shown: (scaled.width(), scaled.height()) });
        }
        side = side * 3 / 4;
    }
}

/// JPEG has no transparency, and dropping it would leave dark text on black.
fn on_white(picture: &DynamicImage) -> RgbImage {
    let pixels = picture.to_rgba8();
    RgbImage::from_fn(pixels.width(), pixels.height(), |x, y| {
        let [red, green, blue, alpha] = pixels[(x, y)].0.map(u16::from);
        Rgb([red, green, blue].map(|value| 255 - ((255 - value) * alpha / 255) as u8))
    })
}

#[cfg(test)]
mod tests {
    use image::{GenericImageView, Rgba, RgbaImage};

    use super::*;

    fn file_of(picture: &DynamicImage, format: ImageFormat) -> Vec<u8> {
        let mut file = Cursor::new(Vec::new());
        picture.write_to(&mut file, format).unwrap();
        file.into_inner()
    }

    #[test]
    fn any_shape_and_format_comes_out_within_the_limits() {
        let mut rng = fastrand::Rng::with_seed(1);
        for format in [ImageFormat::Png, ImageFormat::Jpeg, ImageFormat::Gif, ImageFormat::WebP].repeat(4) {
            let mut sides = [rng.u32(1..8), rng.u32(1..6000)];
            rng.shuffle(&mut sides);
            let file = file_of(&DynamicImage::new_rgb8(sides[0], sides[1]), format);
            let fitted = fit(file.clone()).unwrap();
            let (width, height) = image::load_from_memory(&fitted.file).unwrap().dimensions();
            let longest = sides[0].max(sides[1]);
            assert_eq!((width.max(height), fitted.shown), (longest.min(MAX_SIDE), (width, height)), "{sides:?}");
            assert_eq!(fitted.file == file, longest <= MAX_SIDE && format != ImageFormat::Gif, "{format:?} {sides:?}");
        }
    }

    #[test]
    fn a_heavy_image_becomes_a_jpeg_that_is_white_where_it_was_clear() {
        let mut rng = fastrand::Rng::with_seed(2);
        let noise = |x, _| Rgba(if x < 32 { [0; 4] } else { [rng.u8(..), rng.u8(..), rng.u8(..), 255] });
        let fitted = fit(file_of(&RgbaImage::from_fn(700, 700, noise).into(), ImageFormat::Png)).unwrap();
        assert!(fitted.file.len() <= MAX_BYTES);
        let shown = image::load_from_memory_with_format(&fitted.file, ImageFormat::Jpeg).unwrap();
        assert_eq!(shown.get_pixel(4, 4).0, [255; 4]);
    }

    #[test]
    fn a_photo_is_turned_upright() {
        let photo = file_of(&DynamicImage::new_rgb8(40, 10), ImageFormat::Jpeg);
        let quarter_turn = b"\xff\xe1\0\x22Exif\0\0MM\0\x2a\0\0\0\x08\0\x01\x01\x12\0\x03\0\0\0\x01\0\x06\0\0\0\0\0\0";
        assert_eq!(fit([&photo[..2], quarter_turn, &photo[2..]].concat()).unwrap().shown, (10, 40));
    }
}
