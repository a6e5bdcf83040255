//! The font of a PDF. Publishers want it embedded, so each file carries the letters that it uses.

use std::collections::BTreeMap;
use std::io;

use pdf_writer::types::{CidFontType, FontFlags, SystemInfo, UnicodeCmap};
use pdf_writer::{Finish, Name, Pdf, Rect, Ref, Str};
use subsetter::GlyphRemapper;
use ttf_parser::{Face, GlyphId};

/// The six capitals mark it as a subset.
const NAME: Name = Name(b"CDCAFT+DejaVuSans");
const IDENTITY: SystemInfo = SystemInfo { registry: Str(b"Adobe"), ordering: Str(b"Identity"), supplement: 0 };

pub struct Font {
    face: Face<'static>,
    glyphs: GlyphRemapper,
    /// The character and the width of each glyph in use, by its number in the subset.
    used: BTreeMap<u16, (char, f32)>,
}

impl Font {
    pub fn new() -> io::Result<Self> {
        let face = Face::parse(dejavu::sans::regular(), 0).map_err(io::Error::other)?;
        Ok(Self { face, glyphs: GlyphRemapper::new(), used: BTreeMap::new() })
    }

    /// The bytes that show `text`, and its width in font sizes. A character that the font lacks shows as �.
    pub fn encode(&mut self, text: &str) -> (Vec<u8>, f32) {
        let mut bytes = Vec::new();
        let mut total = 0.0;
        for character in text.chars() {
            let character = if self.face.glyph_index(character).is_some() { character } else { '\u{fffd}' };
            let glyph = self.face.glyph_index(character).unwrap_or(GlyphId(0));
            let width = f32::from(self.face.glyph_hor_advance(glyph).unwrap_or(0)) / self.units();
            let number = self.glyphs.remap(glyph.0);
            self.used.insert(number, (character, width));
            bytes.extend(number.to_be_bytes());
            total += width;
        }
        (bytes, total)
    }

    fn units(&self) -> f32 {
        self.face.units_per_em().into()
    }

    /// Writes the font as the object `id`. It takes further numbers from `next`.
    pub fn embed(&self, pdf: &mut Pdf, id: Ref, next: &mut Ref) -> io::Result<()> {
        let [glyphs_id, descriptor_id, characters_id, file_id] = [(); 4].map(|()| next.bump());
        pdf.type0_font(id)
            .base_font(NAME)
            .encoding_predefined(Name(b"Identity-H"))
            .descendant_font(glyphs_id)
            .to_unicode(characters_id);

        let mut glyphs = pdf.cid_font(glyphs_id);
        glyphs.subtype(CidFontType::Type2).base_font(NAME).system_info(IDENTITY).font_descriptor(descriptor_id);
        glyphs.cid_to_gid_map_predefined(Name(b"Identity"));
        let mut widths = glyphs.widths();
        let mut characters = UnicodeCmap::new(Name(b"Custom"), IDENTITY);
        for (&number, &(character, width)) in &self.used {
            widths.consecutive(number, [1000.0 * width]);
            characters.pair(number, character);
        }
        widths.finish();
        glyphs.finish();
        pdf.cmap(characters_id, &characters.finish());

        let scaled = |length: i16| 1000.0 * f32::from(length) / self.units();
        let frame = self.face.global_bounding_box();
        pdf.font_descriptor(descriptor_id)
            .name(NAME)
            .flags(FontFlags::SYMBOLIC)
            .bbox(Rect::new(scaled(frame.x_min), scaled(frame.y_min), scaled(frame.x_max), scaled(frame.y_max)))
            .italic_angle(0.0)
            .ascent(scaled(self.face.ascender()))
            .descent(scaled(self.face.descender()))
            .cap_height(scaled(self.face.capital_height().unwrap_or(self.face.ascender())))
            .stem_v(80.0)
            .font_file2(file_id);
        let subset = subsetter::subset(dejavu::sans::regular(), 0, &self.glyphs).map_err(io::Error::other)?;
        pdf.stream(file_id, &subset).pair(Name(b"Length1"), subset.len() as i32);
        Ok(())
    }
}
