//! A dataset a block at a time, for those that are larger than memory.

use hdfref_core::Result;
use hdfref_io::Job;
use hdfref_model::{Span, grid};

use super::dataset::Dataset;
use super::element::Element;
use super::selection::Taken;

/// The bytes of a block of a dataset that has no chunks, or unfiltered ones that are larger.
const BLOCK_BYTES: u64 = 16 << 20;

/// A box of a dataset, with all its values.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Block<T> {
    /// The coordinates of its first element.
    pub origin: Vec<u64>,
    /// Its lengths.
    pub shape: Vec<u64>,
    /// Its elements in C order.
    pub values: Vec<T>,
}

impl Dataset<'_> {
    /// Blocks that cover it exactly once, in C order. Each is read when it is asked for.
    ///
    /// A block is a chunk, cut to the dataset's shape and filled if it was never written. Without
    /// chunks, it is a run of at most 16 MiB.
    ///
    /// ```
    /// # std::env::set_current_dir("../../testdata/samples")?;
    /// let tas = hdfref::File::open("years/year_2004.nc")?.dataset("tas")?;
    /// let last = tas.blocks::<f32>().last().unwrap()?;
    /// assert_eq!((last.origin[0], last.shape[0]), (341, 25));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn blocks<T: Element>(&self) -> impl Iterator<Item = Result<Block<T>>> {
        self.boxes().map(|spans| self.run(async |job| self.block(job, spans).await))
    }

    /// Gives each of those blocks to `visit`, on all threads and in no fixed order.
    ///
    /// # Errors
    /// The first of reading or of `visit`, after which no more blocks are started.
    pub fn for_each_block<T: Element>(
        &self,
        visit: impl Fn(Block<T>) -> Result<()> + Sync,
    ) -> Result<()> {
        self.run(async |job| {
            let each = async |spans| visit(self.block(job, spans).await?);
            job.workers.try_join(job.workers.count() * 4, self.boxes().map(each)).await.map(drop)
        })
    }

    fn boxes(&self) -> impl Iterator<Item = Vec<Span>> + Send {
        let whole = self.chunk_shape().unwrap_or(self.extent());
        let size = self.plain_type().map_or(1, |dtype| dtype.size().max(1) as u64);
        let most = if self.codecs().is_empty() { BLOCK_BYTES / size } else { u64::MAX };
        let block = Vec::from_iter(grid::largest_run(whole, most).into_iter().map(|it| it.max(1)));
        let (extent, counts) = (self.extent(), grid::chunk_counts(self.extent(), &block));
        (0..grid::element_count(&counts).unwrap_or(u64::MAX)).map(move |number| {
            let mut position = vec![0; counts.len()];
            grid::position_of(number, &counts, &mut position);
            let axes = position.into_iter().zip(&block).zip(extent);
            axes.map(|((at, length), end)| Span::new(at * length, (end - at * length).min(*length)))
                .collect()
        })
    }

    async fn block<T: Element>(&self, job: Job<'_>, spans: Vec<Span>) -> Result<Block<T>> {
        let axes = Vec::from_iter(spans.iter().copied().map(Taken::Span));
        let (origin, shape) = spans.iter().map(|span| (span.start, span.count)).unzip();
        Ok(Block { origin, shape, values: self.read_in(job, &axes).await? })
    }
}
