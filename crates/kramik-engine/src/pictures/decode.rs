//! Reads each format's header, says what decoding will cost, and decodes in the cheapest way.
//!
//! A PNG is read a row at a time, and a large JPEG at a fraction of its size. The other formats can
//! only be decoded whole.

use std::io::Cursor;

use image::metadata::Orientation;
use image::{DynamicImage, ImageDecoder, ImageFormat, ImageReader};
use zune_jpeg::zune_core::bytestream::ZCursor;
use zune_jpeg::zune_core::colorspace::ColorSpace;
use zune_jpeg::zune_core::options::DecoderOptions;
use zune_jpeg::{JpegDecoder, JpegScale};

use super::shrink::{Shrinker, Size, shrunk};
use super::{Colours, MIB, Picture, PictureError};

/// Allowed to any decoder for its tables, its metadata and the rows in hand.
const SCRATCH_BYTES: u64 = 8 * MIB;

type Result<T> = std::result::Result<T, PictureError>;

fn damaged(cause: impl ToString) -> PictureError {
    PictureError::Damaged(cause.to_string().trim().to_owned())
}

fn area((width, height): Size) -> u64 {
    u64::from(width) * u64::from(height)
}

fn orientation(exif: Option<&[u8]>) -> Orientation {
    exif.and_then(Orientation::from_exif_chunk).unwrap_or(Orientation::NoTransforms)
}

pub struct Header {
    format: ImageFormat,
    pub size: Size,
    pub shrunk: Size,
    /// The most that the decoder will hold, apart from the file and the result.
    pub decoder_bytes: u64,
}

struct Decoded {
    rows: Shrinker,
    colours: Colours,
    orientation: Orientation,
}

impl Header {
    pub fn read(file: &[u8], longest_side: u32) -> Result<Self> {
        let format = image::guess_format(file).map_err(|_| PictureError::UnknownFormat)?;
        let (size, bytes) = match format {
            ImageFormat::Png => png_cost(file)?,
            ImageFormat::Jpeg => jpeg_cost(file, longest_side)?,
            ImageFormat::Gif | ImageFormat::WebP => whole_cost(file, format)?,
            _ => return Err(PictureError::UnknownFormat),
        };
        if area(size) == 0 {
            return Err(damaged("it states no size"));
        }
        let decoder_bytes = bytes.saturating_add(SCRATCH_BYTES);
        Ok(Self { format, size, shrunk: shrunk(size, longest_side), decoder_bytes })
    }

    pub fn decode(&self, file: &[u8]) -> Result<Picture> {
        let Decoded { rows, colours, orientation } = match self.format {
            ImageFormat::Png => self.png(file)?,
            ImageFormat::Jpeg => self.jpeg(file)?,
            _ => self.whole(file)?,
        };
        let colours = if rows.is_opaque() { colours } else { Colours::Other };
        let mut picture = DynamicImage::from(rows.finish().ok_or(damaged("it is cut short"))?);
        picture.apply_orientation(orientation);
        let was_turned = orientation != Orientation::NoTransforms;
        Ok(Picture { pixels: picture.into_rgb8(), format: self.format, colours, was_turned })
    }

    fn png(&self, file: &[u8]) -> Result<Decoded> {
        let mut reader = png_reader(file)?;
        let info = reader.info();
        let colours = match (info.color_type, info.bit_depth) {
            (png::ColorType::GrayscaleAlpha, _) | (_, png::BitDepth::Sixteen) => Colours::Other,
            (png::ColorType::Rgb | png::ColorType::Rgba, _) => Colours::Rgb,
            _ => Colours::GreyOrPalette,
        };
        let orientation = orientation(info.exif_metadata.as_deref());
        let mut rows =
            Shrinker::new(self.size, self.shrunk, reader.output_color_type().0.samples());
        if info.interlaced {
            let mut whole = vec![0; reader.output_buffer_size().unwrap_or_default()];
            reader.next_frame(&mut whole).map_err(damaged)?;
            rows.add(&whole);
        } else {
            while let Some(row) = reader.next_row().map_err(damaged)? {
                rows.add(row.data());
            }
        }
        Ok(Decoded { rows, colours, orientation })
    }

    fn jpeg(&self, file: &[u8]) -> Result<Decoded> {
        let (mut decoder, _) = jpeg_decoder(file, self.shrunk.0.max(self.shrunk.1))?;
        let colours = match decoder.input_colorspace() {
            Some(ColorSpace::YCbCr | ColorSpace::RGB) => Colours::Rgb,
            Some(ColorSpace::Luma) => Colours::GreyOrPalette,
            _ => Colours::Other,
        };
        let (width, height) = decoder.output_dimensions().unwrap_or_default();
        let channels = decoder.options().jpeg_get_out_colorspace().num_components();
        let mut rows = Shrinker::new((width as u32, height as u32), self.shrunk, channels);
        rows.add(&decoder.decode().map_err(damaged)?);
        Ok(Decoded { rows, colours, orientation: orientation(decoder.exif().map(Vec::as_slice)) })
    }

    fn whole(&self, file: &[u8]) -> Result<Decoded> {
        let mut decoder = whole_decoder(file, self.format)?;
        // A GIF's frame can be larger than the size in its header.
        let mut limits = image::Limits::default();
        limits.max_alloc = Some(decoder.total_bytes() + MIB);
        decoder.set_limits(limits).map_err(damaged)?;
        let orientation = decoder.orientation().map_err(damaged)?;
        let mut rows =
            Shrinker::new(self.size, self.shrunk, decoder.color_type().channel_count().into());
        rows.add(DynamicImage::from_decoder(decoder).map_err(damaged)?.as_bytes());
        let is_gif = self.format == ImageFormat::Gif;
        let colours = if is_gif { Colours::GreyOrPalette } else { Colours::Rgb };
        Ok(Decoded { rows, colours, orientation })
    }
}

fn png_reader(file: &[u8]) -> Result<png::Reader<Cursor<&[u8]>>> {
    let limits = png::Limits { bytes: SCRATCH_BYTES as usize };
    let mut decoder = png::Decoder::new_with_limits(Cursor::new(file), limits);
    decoder.set_ignore_text_chunk(true);
    decoder.set_ignore_iccp_chunk(true);
    decoder.set_transformations(png::Transformations::normalize_to_color8());
    decoder.read_info().map_err(damaged)
}

fn png_cost(file: &[u8]) -> Result<(Size, u64)> {
    let reader = png_reader(file)?;
    let whole = reader.output_buffer_size().map_or(u64::MAX, |bytes| bytes as u64);
    Ok((reader.info().size(), if reader.info().interlaced { whole } else { 0 }))
}

/// A decoder that gives the smallest fraction of the picture which still has nearly
/// `longest_side`, and the picture's full size. Phones' sides fall just short of a power of two.
fn jpeg_decoder(file: &[u8], longest_side: u32) -> Result<(JpegDecoder<ZCursor<&[u8]>>, Size)> {
    let options = DecoderOptions::default()
        .set_strict_mode(false)
        .set_max_width(u16::MAX.into())
        .set_max_height(u16::MAX.into());
    let mut decoder = JpegDecoder::new_with_options(ZCursor::new(file), options);
    decoder.decode_headers().map_err(damaged)?;
    let (width, height) = decoder.dimensions().unwrap_or_default();
    let is_enough = |scale: &JpegScale| {
        width.max(height) / scale.denominator() >= longest_side as usize * 7 / 8
            && decoder.scaled_dimensions(*scale).is_some()
    };
    let scale =
        [JpegScale::Eighth, JpegScale::Quarter, JpegScale::Half].into_iter().find(is_enough);
    let is_grey = decoder.input_colorspace() == Some(ColorSpace::Luma);
    let colours = if is_grey { ColorSpace::Luma } else { ColorSpace::RGB };
    decoder.set_options(options.jpeg_set_out_colorspace(colours).jpeg_set_scale(scale));
    Ok((decoder, (width as u32, height as u32)))
}

fn jpeg_cost(file: &[u8], longest_side: u32) -> Result<(Size, u64)> {
    let (mut decoder, size) = jpeg_decoder(file, longest_side)?;
    let mut bytes = decoder.output_buffer_size().ok_or(damaged("it states no size"))? as u64;
    // A fraction is first gathered as two bytes for every sample.
    if decoder.options().jpeg_get_scale().is_some() {
        let (width, height) = decoder.output_dimensions().unwrap_or_default();
        bytes += 2 * (width * height * decoder.info().map_or(4, |it| it.components.into())) as u64;
    }
    // A progressive JPEG keeps two bytes for every sample until its last scan.
    if decoder.buffers_all_coefficients() != Some(false) {
        let planes = decoder.raw_output().layout();
        let samples = planes.map(|planes| planes.iter().map(|it| it.byte_size as u64).sum());
        bytes += 2 * samples.unwrap_or(4 * area(size));
    }
    Ok((size, bytes))
}

fn whole_decoder(file: &[u8], format: ImageFormat) -> Result<impl ImageDecoder> {
    ImageReader::with_format(Cursor::new(file), format).into_decoder().map_err(damaged)
}

fn whole_cost(file: &[u8], format: ImageFormat) -> Result<(Size, u64)> {
    let decoder = whole_decoder(file, format)?;
    let is_animated = || {
        image::codecs::webp::WebPDecoder::new(Cursor::new(file)).is_ok_and(|it| it.has_animation())
    };
    // The result, and the buffers that the decoder fills on the way to it.
    let bytes_per_pixel = match format {
        ImageFormat::Gif => 9,
        _ if is_animated() => 20,
        _ if decoder.color_type().has_alpha() => 12,
        _ => 8,
    };
    Ok((decoder.dimensions(), area(decoder.dimensions()) * bytes_per_pixel))
}
