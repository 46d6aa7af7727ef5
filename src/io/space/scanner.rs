//! Where a NIfTI volume lies. The names are those of the standard's header.

/// The fields as they are stored, so that a result can repeat them.
#[derive(Clone, Debug, Default, PartialEq)]
pub(in crate::io) struct Scanner {
    pub dim_info: u8,
    pub xyzt_units: u8,
    pub pixdim: [f32; 8],
    pub qform_code: i16,
    pub sform_code: i16,
    /// b, c and d, and then the offset.
    pub quatern: [f32; 6],
    pub srow: [[f32; 4]; 3],
}

/// The rows that give a place in the world from a pixel's (x, y, z, 1).
pub(super) type Affine = [[f64; 4]; 3];

impl Scanner {
    /// In millimetres. As in nibabel, the sform wins over the qform, and without either there is none.
    /// If it states no unit, that is the `other`'s.
    pub(super) fn affine(&self, other: &Self) -> Option<Affine> {
        let rows = match (self.sform_code, self.qform_code) {
            (1.., _) => self.srow.map(|row| row.map(f64::from)),
            (_, 1..) => self.qform(),
            _ => return None,
        };
        let millimetres = match if self.xyzt_units & 7 == 0 { other } else { self }.xyzt_units & 7 {
            1 => 1e3,
            3 => 1e-3,
            _ => 1.0,
        };
        Some(rows.map(|row| row.map(|number| millimetres * number)))
    }

    fn qform(&self) -> Affine {
        let [b, c, d, x, y, z] = self.quatern.map(f64::from);
        // What rounding to 32 bits leaves of a half turn is no angle.
        let a = Some(1.0 - b * b - c * c - d * d)
            .filter(|&square| square > 4e-7)
            .map_or(0.0, f64::sqrt);
        let rows = [
            [a * a + b * b - c * c - d * d, 2.0 * (b * c - a * d), 2.0 * (b * d + a * c), x],
            [2.0 * (b * c + a * d), a * a + c * c - b * b - d * d, 2.0 * (c * d - a * b), y],
            [2.0 * (b * d - a * c), 2.0 * (c * d + a * b), a * a + d * d - b * b - c * c, z],
        ];
        let [dx, dy, dz] = [1, 2, 3].map(|axis| f64::from(self.pixdim[axis]).abs());
        let dz = if self.pixdim[0] < 0.0 { -dz } else { dz };
        rows.map(|[x, y, z, offset]| [x * dx, y * dy, z * dz, offset])
    }
}
