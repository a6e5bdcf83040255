/// A sparse matrix in compressed sparse row form, built one row at a time.
///
/// Every stored column is below [`Csr::width`]. The kernels rely on that, so the fields are private.
#[derive(Debug, Clone, PartialEq)]
pub struct Csr {
    width: usize,
    offsets: Vec<u32>,
    columns: Vec<u32>,
    values: Vec<f32>,
}

impl Csr {
    /// A matrix with `width` columns and no rows yet.
    pub fn new(width: usize) -> Self {
        Self::with_capacity(width, 0)
    }

    /// The same, with room for `entries` values.
    pub fn with_capacity(width: usize, entries: usize) -> Self {
        Self { width, offsets: vec![0], columns: Vec::with_capacity(entries), values: Vec::with_capacity(entries) }
    }

    /// Collects rows of `(column, value)` entries. It panics where [`Csr::push_row`] does.
    pub fn from_rows<R: IntoIterator<Item = (usize, f32)>>(width: usize, rows: impl IntoIterator<Item = R>) -> Self {
        let mut matrix = Self::new(width);
        rows.into_iter().for_each(|row| matrix.push_row(row));
        matrix
    }

    /// Takes over SciPy's `indptr`, `indices` and `data`, if they fit together.
    pub fn from_parts(width: usize, offsets: Vec<u32>, columns: Vec<u32>, values: Vec<f32>) -> Option<Self> {
        let spans_all = offsets.first() == Some(&0) && offsets.last().map(|&end| end as usize) == Some(columns.len());
        let in_range = columns.iter().copied().max().is_none_or(|last| (last as usize) < width);
        let fits = spans_all && in_range && offsets.is_sorted() && columns.len() == values.len();
        fits.then_some(Self { width, offsets, columns, values })
    }

    /// Appends a row of `(column, value)` entries.
    ///
    /// # Panics
    /// If a column is out of range, or the matrix grows past `u32::MAX` entries. Readers check both first.
    pub fn push_row(&mut self, entries: impl IntoIterator<Item = (usize, f32)>) {
        entries.into_iter().for_each(|(column, value)| {
            assert!(column < self.width, "column {column} of a matrix with {} columns", self.width);
            self.columns.push(column as u32);
            self.values.push(value);
        });
        self.end_row();
    }

    /// The same for a row that is already in two slices of one length.
    pub fn push_slices(&mut self, columns: &[u32], values: &[f32]) {
        assert!(columns.len() == values.len() && columns.iter().max().is_none_or(|&last| (last as usize) < self.width));
        self.columns.extend_from_slice(columns);
        self.values.extend_from_slice(values);
        self.end_row();
    }

    #[inline]
    fn end_row(&mut self) {
        self.offsets.push(u32::try_from(self.columns.len()).expect("at most u32::MAX entries"));
    }

    /// The number of rows.
    #[inline]
    pub fn rows(&self) -> usize {
        self.offsets.len() - 1
    }

    /// The number of columns.
    pub fn width(&self) -> usize {
        self.width
    }

    /// Where each row starts in [`Csr::columns`] and [`Csr::values`], and where the last one ends.
    pub fn offsets(&self) -> &[u32] {
        &self.offsets
    }

    /// The column of every entry.
    pub fn columns(&self) -> &[u32] {
        &self.columns
    }

    /// The value of every entry.
    pub fn values(&self) -> &[f32] {
        &self.values
    }

    /// The columns and values of one row.
    #[inline]
    pub fn row(&self, row: usize) -> (&[u32], &[f32]) {
        let span = self.offsets[row] as usize..self.offsets[row + 1] as usize;
        (&self.columns[span.clone()], &self.values[span])
    }

    /// The `(column, value)` entries of one row.
    #[inline]
    pub fn entries(&self, row: usize) -> impl ExactSizeIterator<Item = (usize, f32)> + Clone + '_ {
        let (columns, values) = self.row(row);
        columns.iter().map(|&column| column as usize).zip(values.iter().copied())
    }

    /// Its first `rows`, as a matrix of `width` columns.
    ///
    /// # Panics
    /// If it has fewer rows, or they have an entry beyond that width.
    pub fn corner(&self, rows: usize, width: usize) -> Self {
        let end = self.offsets[rows] as usize;
        Self::from_parts(width, self.offsets[..=rows].into(), self.columns[..end].into(), self.values[..end].into())
            .expect("the rows fit in the corner")
    }

    /// A matrix of `width` columns, in which each entry has moved to `new_column` of its own, or is left out.
    /// It panics where [`Csr::push_row`] does.
    pub fn with_columns(&self, width: usize, new_column: impl Fn(usize) -> Option<usize>) -> Self {
        let mut moved = Self::with_capacity(width, self.values.len());
        for row in 0..self.rows() {
            moved.push_row(self.entries(row).filter_map(|(column, value)| Some((new_column(column)?, value))));
        }
        moved
    }

    /// The transpose, by a counting sort.
    pub fn transpose(&self) -> Self {
        let mut offsets = vec![0u32; self.width + 1];
        self.columns.iter().for_each(|&column| offsets[column as usize + 1] += 1);
        (0..self.width).for_each(|column| offsets[column + 1] += offsets[column]);
        let mut next = offsets.clone();
        let (mut columns, mut values) = (vec![0; self.columns.len()], vec![0.0; self.values.len()]);
        for row in 0..self.rows() {
            for (column, value) in self.entries(row) {
                let slot = next[column] as usize;
                (columns[slot], values[slot]) = (row as u32, value);
                next[column] += 1;
            }
        }
        Self { width: self.rows(), offsets, columns, values }
    }
}
