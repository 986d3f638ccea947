// The structs that cross to the kernels. `mod.rs` makes Rust types of them, and the build script a
// C++ header. None may have padding. Flags are 0 or 1, and a null pointer means "none".

kernel_structs! {
    /// A constant factor and floor(value * 2^64 / p). In "native" form for a prime that uses
    /// doubles, `value` is instead the bits of the double between -p/2 and p/2.
    struct Factor {
        value: u64,
        quotient: u64,
    }

    /// One modulus of the ring. Only those with a transform use the fields from `twiddles` on.
    struct Prime {
        value: u64,
        /// The inverse mod 2^64 of an odd modulus.
        word_inverse: u64,
        /// floor(2^64 / p).
        ratio: u64,
        /// 2^64 mod p, and its square.
        radix: Factor,
        radix_squared: Factor,
        /// The product of the special primes mod p; 0 outside the data primes.
        gadget: Factor,
        /// 2^64 over that product; 0 outside the data primes.
        over_gadget: Factor,
        /// Native factors: one word each for doubles, two for integers.
        twiddles: Pointer<u64>,
        /// Native: what turns the output of the inverse layers into coefficients.
        inverse_scale: Factor,
        real: f64,
        reciprocal: f64,
        uses_doubles: u64,
    }

    /// A view of polynomials; see `Layout` in the core crate.
    struct Rows {
        words: Pointer<u64>,
        item_stride: u32,
        poly_stride: u32,
        head: u32,
        gap: u32,
        row_bytes: u32,
        unused: u32,
    }

    /// The polynomials that a launch covers; see `Shape` in the core crate.
    struct Extent {
        primes: Pointer<Prime>,
        log_n: u32,
        batch: u32,
        polys: u32,
        rows: u32,
        head: u32,
        tail_start: u32,
    }

    /// An input row of a converter. Its fields are read in aligned pairs.
    struct Source {
        modulus: u64,
        offset: u64,
        factor: Factor,
        /// Native: `factor` times the prime's own `inverse_scale`.
        inverse_scale: Factor,
    }

    /// A target row of a step. Its fields are read in aligned pairs.
    struct Target {
        modulus: u64,
        word_inverse: u64,
        constant: u64,
        prime: u64,
    }

    /// Targets and sources come in groups of four, padded with zeros. A carry is one more source.
    struct Step {
        targets: Pointer<Target>,
        /// Byte matrices, by group of targets and then of sources.
        weights: Pointer<u64>,
        /// With one source and no carry, each target as a map of that source. Otherwise null.
        maps: Pointer<Source>,
        carry_weights: Pointer<u64>,
        carry_bias: u64,
        /// A bit for each group of targets whose primes all use doubles, and are below 2^48.
        narrow_groups: u64,
        carry_shift: u32,
        /// The number of groups of sources.
        depth: u32,
        first_source: u32,
        sources: u32,
        first_target: u32,
        target_count: u32,
        accumulates: u32,
        /// Whether weights and constants carry a factor 2^32. Every target is then odd, and the
        /// bytes of a point's sources add up to less than 2^16.
        montgomery: u32,
    }

    struct BaseConverter {
        sources: Pointer<Source>,
        steps: [Step; 2],
        step_count: u32,
        input_count: u32,
        kept: u32,
        first_result: u32,
        result_count: u32,
        spares_monomials: u32,
        /// Whether the input is one row, and the output is the `maps` of the only step.
        only_maps: u32,
        unused: u32,
    }

    struct PanelShape {
        /// The number of columns, as a power of two.
        log_width: u32,
        /// The words of shared memory from one row to the next.
        row_stride: u32,
        /// The words of a row from one line to the next.
        line_words: u32,
        /// Whether the launch has work for the whole card.
        fills_card: u32,
    }

    struct ConvertJob {
        /// The extent of the output.
        extent: Extent,
        panel: PanelShape,
        input: Rows,
        output: Rows,
        converter: BaseConverter,
        /// The first prime if the input is small and has only that row, and otherwise 0.
        lifts_from: u64,
    }

    struct ForwardColumnsArgs {
        jobs: [ConvertJob; 2],
        first_job_blocks: u32,
        unused: u32,
    }

    struct ModUpArgs {
        /// The extent of the output.
        extent: Extent,
        input_extent: Extent,
        panel: PanelShape,
        input: Rows,
        output: Rows,
        /// A division's converter, changed so that it overwrites its last rows with what is to be
        /// added to the rows that stay.
        converter: BaseConverter,
        /// A hybrid layout's converters, indexed by the last prime of the digit.
        digit_converters: Pointer<BaseConverter>,
        /// The primes in a digit. It is 0 in a division, whose sources are the input's rows past
        /// the output's last.
        digit_size: u32,
        /// Whether the input is partial; otherwise it holds coefficients.
        partial: u32,
        /// The inverse mod 2n of the Galois element that is applied to coefficients.
        inverse_element: u32,
        /// Whether a digit goes without the rows of its own primes.
        skips_own: u32,
        /// Whether the rows that suit it are packed; see `kernels/geometry/packed.cuh`.
        packs: u32,
        unused: u32,
    }

    struct InverseColumnsArgs {
        /// The extent of the input.
        extent: Extent,
        panel: PanelShape,
        input: Rows,
        output: Rows,
        converter: BaseConverter,
        /// Added before the conversion.
        early_addend: Rows,
        /// The first prime if the early addend is small and has only that row, and otherwise 0.
        lifts_from: u64,
        /// Permuted, and added after a conversion to data primes.
        late_addend: Rows,
        /// For `divide_columns`: if given, the late addend is the one row that this maps.
        late_converter: BaseConverter,
        /// If given, the last polynomial is written only here, as digits: each of its rows becomes
        /// a partial polynomial under every prime.
        digits: Rows,
        digit_extent: Extent,
        late_addend_polys: u32,
        inverse_element: u32,
        /// For `divide_columns`.
        row_groups: u32,
        unused: u32,
    }

    struct ForwardTilesArgs {
        extent: Extent,
        /// It may be `output`.
        input: Rows,
        output: Rows,
        /// The values to divide, or the polynomial that each digit equals in its own rows.
        values: Rows,
        /// In a division, the factor of each row.
        sources: Pointer<Source>,
        /// For digits, the primes in each.
        digit_size: u32,
        unused: u32,
    }

    struct InverseTilesArgs {
        extent: Extent,
        input: Rows,
        output: Rows,
        element: u32,
        /// The first row to transform. Earlier rows are left alone.
        first_row: u32,
    }

    struct ProductArgs {
        extent: Extent,
        left: Rows,
        right: Rows,
        output: Rows,
        partial: Rows,
    }

    struct MapArgs {
        extent: Extent,
        input: Rows,
        output: Rows,
        /// For `automorphism` the inverse of the element mod 2n, for `permute` the element, and
        /// for `gadget` the digit size.
        setting: u32,
        unused: u32,
    }

    struct AffineArgs {
        extent: Extent,
        input: Rows,
        output: Rows,
        factors: [Factor; 64],
        offsets: [u64; 64],
    }

    struct WeightedSumArgs {
        /// The extent of one polynomial of the output.
        extent: Extent,
        output: Rows,
        terms: [Rows; 5],
        /// Two for each product.
        factors: [Rows; 4],
        /// By term, and then by row as `offsets` is.
        weights: [u64; 320],
        offsets: [u64; 64],
        polys: u32,
        term_count: u32,
        product_count: u32,
        /// Whether the output so far takes the place of the offsets.
        accumulates: u32,
    }

    struct TensorArgs {
        extent: Extent,
        left: Rows,
        right: Rows,
        output: Rows,
        right_polys: u32,
        /// Whether `left` is `right`, and need not be transformed again.
        squares: u32,
    }

    struct KeyProductArgs {
        extent: Extent,
        digits: Rows,
        key: Rows,
        output: Rows,
        digit_count: u32,
        unused: u32,
    }

    struct KeyTileArgs {
        extent: Extent,
        /// The digits, as partial rows. If this is null, `values` has every digit.
        partial: Rows,
        /// Beside partial digits, the polynomial itself, which each digit equals in its own rows.
        values: Rows,
        /// Values that are multiplied by the special primes and added to the product.
        addend: Rows,
        /// For `key_words`: two pairs of values, whose product takes the place of the two above.
        left: Rows,
        right: Rows,
        /// What a giant step adds in the key basis: one polynomial, and perhaps a pair.
        raised: Rows,
        sum: Rows,
        key: Rows,
        output: Rows,
        digit_count: u32,
        digit_size: u32,
        addend_polys: u32,
        /// Applied to `values`, `addend` and `raised`.
        element: u32,
        /// How many rows of the output stay values; the others are partial.
        value_rows: u32,
        /// For `key_words`: whether the partial rows that suit it are packed.
        is_packed: u32,
    }

    /// A switching key, and the automorphism of the digits that meet it.
    struct GaloisKey {
        key: Rows,
        element: u32,
        unused: u32,
    }

    struct SwitchDigitsArgs {
        /// The extent of the output, with a polynomial for each pair.
        extent: Extent,
        digits: Rows,
        addend: Rows,
        /// Partial rows: what the division by the special primes adds to the rows that stay.
        correction: Rows,
        output: Rows,
        digit_count: u32,
        /// The first row of a partial output. Earlier rows are left alone.
        first_row: u32,
        /// Whether the correction is packed.
        is_packed: u32,
        /// Whether shared memory has room for a second tile.
        parks_in_shared: u32,
        keys: [GaloisKey; 16],
    }

    struct DiagonalSumsArgs {
        extent: Extent,
        input: Rows,
        digits: Rows,
        diagonals: Rows,
        output: Rows,
        /// For each sum, where its terms start in `terms`; then where the last one's end.
        starts: Pointer<u32>,
        /// Each is 64 times the index of a diagonal, plus the index of a baby.
        terms: Pointer<u32>,
        digit_count: u32,
        baby_count: u32,
        log_repeats: u32,
        /// A block takes 2^`log_pairs` adjacent pairs of values.
        log_pairs: u32,
        /// Whether the output holds the sums over earlier babies.
        accumulates: u32,
        unused: u32,
        /// The identity has a null key.
        babies: [GaloisKey; 64],
    }

    struct FewSumsArgs {
        /// The extent of one polynomial of the output.
        extent: Extent,
        input: Rows,
        digits: Rows,
        diagonals: Rows,
        output: Rows,
        baby_count: u32,
        log_repeats: u32,
        /// Whether the output holds the sums over earlier babies.
        accumulates: u32,
        unused: u32,
        /// The identity has a null key.
        babies: [GaloisKey; 32],
        /// For each baby and each of two sums, the index of its diagonal, or all ones.
        factors: [u32; 64],
    }

    struct CombineArgs {
        extent: Extent,
        left: Rows,
        right: Rows,
        output: Rows,
        left_polys: u32,
        right_polys: u32,
        subtracts: u32,
        unused: u32,
    }

    struct SampleArgs {
        extent: Extent,
        output: Rows,
        key: [u32; 8],
        distribution: u32,
        unused: u32,
    }

    /// A prime of a standalone plan, below 2^64.
    struct WordPrime {
        value: u64,
        /// The low and the high word of the prime's inverse mod 2^128.
        word_inverse: u64,
        high_inverse: u64,
        /// floor(2^(2 bits + 1) / p), for a prime of up to 62 bits.
        ratio: u64,
        bits: u64,
        real: f64,
        reciprocal: f64,
    }

    /// The data of a standalone plan: items with a row for each prime. `input` may be `output`.
    struct PlanRows {
        input: Pointer<u64>,
        output: Pointer<u64>,
        /// The second operand of a product.
        factor: Pointer<u64>,
        items: u64,
        primes: Pointer<WordPrime>,
        /// The tables of each prime, to which all offsets refer.
        tables: Pointer<u64>,
        table_words: u64,
        prime_count: u32,
        log_n: u32,
        /// The offset of the plan's scales, and the one that ends this launch's work.
        scales: u32,
        scale: u32,
    }

    /// Where a transform's twiddles lie; see `Tree` in the core crate.
    struct TwiddleTree {
        log_n: u32,
        stored: u32,
        stored_layers: u32,
        high: u32,
        low: u32,
        low_bits: u32,
        is_cyclic: u32,
    }

    /// The tables of a four-step twist; see `Twist` in the core crate. `shifts` is 0 if there are
    /// none. The radix-16 passes have tables of their own in its place.
    struct TwistTables {
        high: u32,
        low: u32,
        low_bits: u32,
        shifts: u32,
    }

    /// The tables of one direction. The second tree follows the twist.
    struct PassTables {
        trees: [TwiddleTree; 2],
        twist: TwistTables,
    }

    /// Each thread takes points 2^`gap` apart in the tile, and runs their `layers` widest layers.
    struct Round {
        gap: u32,
        layers: u32,
        tree: u32,
        /// Whether the twist comes just before this round.
        twists: u32,
    }

    /// One pass of a standalone transform, described in the forward direction.
    struct PassArgs {
        rows: PlanRows,
        forward: PassTables,
        inverse: PassTables,
        /// A tile is lines of 2^`log_columns` points, 2^(`log_columns` + `line_shift`) apart in
        /// the row. A tile longer than a row takes that row of several items.
        log_tile: u32,
        log_columns: u32,
        line_shift: u32,
        /// The blocks that the items need for one tile.
        item_groups: u32,
        /// Whether the pass has the first layer, and the last. Otherwise its input, or its output,
        /// is partial.
        opens: u32,
        closes: u32,
        /// The tree of the last layers, which have no round of their own.
        closing_tree: u32,
        round_count: u32,
        /// A block prefetches the tile of the block this many later, unless this is 0.
        look_ahead: u32,
        blocks: u32,
        /// Whether the first block takes the last tile.
        runs_backwards: u32,
        unused: u32,
        rounds: [Round; 16],
    }

    struct PlanPointwiseArgs {
        rows: PlanRows,
        /// Whether the products are scaled; otherwise the inverse transform does it.
        scales: u64,
    }

    /// A bit reversal of each row.
    struct ReversalArgs {
        input: Pointer<u64>,
        output: Pointer<u64>,
        points: u64,
        log_n: u64,
    }
}
