//! A backend of the plotting crate that writes one page of PDF, with a point for each pixel.

use std::io;

use pdf_writer::{Content, Finish, Name, Pdf, Rect, Ref, Str};
use plotters_backend::text_anchor::{HPos, VPos};
use plotters_backend::{
    BackendColor, BackendCoord, BackendStyle, BackendTextStyle, DrawingBackend, DrawingErrorKind, FontTransform,
};

use super::font::Font;

const FONT: Name = Name(b"F");
/// The plotting crate gives the height of a line, which is this many font sizes.
const LINE_HEIGHT: f32 = 1.24;

type Drawn = Result<(), DrawingErrorKind<io::Error>>;

pub struct PdfBackend<'a> {
    out: &'a mut Vec<u8>,
    size: (u32, u32),
    content: Content,
    font: Font,
}

impl<'a> PdfBackend<'a> {
    /// The file is put into `out` when the drawing is presented.
    pub fn new(out: &'a mut Vec<u8>, size: (u32, u32)) -> io::Result<Self> {
        Ok(Self { out, size, content: Content::new(), font: Font::new()? })
    }

    /// A PDF counts from the bottom.
    fn point(&self, (x, y): BackendCoord) -> (f32, f32) {
        (x as f32, self.size.1 as f32 - y as f32)
    }

    fn trace(&mut self, path: impl IntoIterator<Item = BackendCoord>) {
        for (at, corner) in path.into_iter().enumerate() {
            let (x, y) = self.point(corner);
            if at == 0 {
                self.content.move_to(x, y)
            } else {
                self.content.line_to(x, y)
            };
        }
    }

    fn write_file(&mut self) -> io::Result<()> {
        let mut next = Ref::new(1);
        let [catalogue_id, pages_id, page_id, content_id, font_id] = [(); 5].map(|()| next.bump());
        let mut pdf = Pdf::new();
        // The version that pdfTeX writes, so that it includes the figure without a warning.
        pdf.set_version(1, 5);
        pdf.catalog(catalogue_id).pages(pages_id);
        pdf.pages(pages_id).kids([page_id]).count(1);
        let mut page = pdf.page(page_id);
        page.parent(pages_id).contents(content_id);
        page.media_box(Rect::new(0.0, 0.0, self.size.0 as f32, self.size.1 as f32));
        page.resources().fonts().pair(FONT, font_id);
        page.finish();
        pdf.stream(content_id, &std::mem::replace(&mut self.content, Content::new()).finish());
        self.font.embed(&mut pdf, font_id, &mut next)?;
        *self.out = pdf.finish();
        Ok(())
    }
}

/// A translucent colour as it looks on white, since print wants no transparency.
fn on_white(colour: BackendColor) -> [f32; 3] {
    <[u8; 3]>::from(colour.rgb).map(|part| 1.0 - colour.alpha as f32 * (1.0 - f32::from(part) / 255.0))
}

impl DrawingBackend for PdfBackend<'_> {
    type ErrorType = io::Error;

    fn get_size(&self) -> (u32, u32) {
        self.size
    }

    fn ensure_prepared(&mut self) -> Drawn {
        Ok(())
    }

    fn present(&mut self) -> Drawn {
        self.write_file().map_err(DrawingErrorKind::DrawingError)
    }

    fn draw_pixel(&mut self, (x, y): BackendCoord, colour: BackendColor) -> Drawn {
        self.draw_rect((x, y), (x + 1, y + 1), &colour, true)
    }

    fn draw_line<S: BackendStyle>(&mut self, from: BackendCoord, to: BackendCoord, style: &S) -> Drawn {
        self.draw_path([from, to], style)
    }

    fn draw_rect<S: BackendStyle>(&mut self, one: BackendCoord, other: BackendCoord, style: &S, fill: bool) -> Drawn {
        let corners = [one, (other.0, one.1), other, (one.0, other.1), one];
        if fill { self.fill_polygon(corners, style) } else { self.draw_path(corners, style) }
    }

    fn draw_path<S: BackendStyle, I: IntoIterator<Item = BackendCoord>>(&mut self, path: I, style: &S) -> Drawn {
        let [red, green, blue] = on_white(style.color());
        self.content.set_stroke_rgb(red, green, blue).set_line_width(style.stroke_width() as f32);
        self.trace(path);
        self.content.stroke();
        Ok(())
    }

    fn fill_polygon<S: BackendStyle, I: IntoIterator<Item = BackendCoord>>(&mut self, corners: I, style: &S) -> Drawn {
        let [red, green, blue] = on_white(style.color());
        self.content.set_fill_rgb(red, green, blue);
        self.trace(corners);
        self.content.fill_nonzero();
        Ok(())
    }

    fn draw_text<S: BackendTextStyle>(&mut self, text: &str, style: &S, anchor: BackendCoord) -> Drawn {
        let size = style.size() as f32 / LINE_HEIGHT;
        let (bytes, width) = self.font.encode(text);
        let along = match style.anchor().h_pos {
            HPos::Left => 0.0,
            HPos::Center => -size * width / 2.0,
            HPos::Right => -size * width,
        };
        let up = match style.anchor().v_pos {
            VPos::Top => -0.76 * size,
            VPos::Center => -0.36 * size,
            VPos::Bottom => 0.2 * size,
        };
        let (cos, sin) = match style.transform() {
            FontTransform::None => (1.0, 0.0),
            FontTransform::Rotate90 => (0.0, -1.0),
            FontTransform::Rotate180 => (-1.0, 0.0),
            FontTransform::Rotate270 => (0.0, 1.0),
        };
        let (x, y) = self.point(anchor);
        let [red, green, blue] = on_white(style.color());
        self.content.set_fill_rgb(red, green, blue).begin_text().set_font(FONT, size);
        self.content.set_text_matrix([cos, sin, -sin, cos, x + along * cos - up * sin, y + along * sin + up * cos]);
        self.content.show(Str(&bytes)).end_text();
        Ok(())
    }
}
