// The shapes of the arguments, results and payloads that protocol.d.ts names. Each interface has
// the name of the server's Struct, or extends one that has. test_protocol.py compares their keys.

declare namespace Protocol {
  type Kind = "number" | "category" | "time" | "label";
  type Language = "sql" | "pandas";
  type Measure = "gain_ratio" | "information_gain";
  type Mode = "replace" | "add" | "intersect" | "subtract";
  type OptionValue = string | number | boolean | null;
  type Pair = "top_two" | "best_pair";
  type PlotName = "scatter" | "top_two";
  type Scale = "linear" | "log" | "symlog";
  /** Display text in parts. Those at odd indices are long column names. */
  type Segments = string[];
  type Tick = [position: number, label: string];
  interface PageRange {
    start: number;
    size: number;
    total: number;
  }
  interface ColumnList {
    listed: [name: string, hint: string][];
    more: number;
  }

  /** Fields that have their default value are absent. */
  interface State {
    table?: string;
    selection?: object;
    focus?: object[];
    baseline?: object;
    accepted?: object[];
    use_groups?: boolean;
    group_key?: object;
    time_parts?: boolean;
    measure?: Measure;
    fold?: boolean;
    pair?: Pair;
    tab?: string;
    row?: number;
    rule?: boolean;
    histograms?: HistogramsView;
    detail?: DetailView;
  }

  interface Status {
    /** The sequence number up to which every command has been applied. */
    acknowledged: number;
    busy: string[];
    failed: string[];
    jobs: Partial<Record<string, {fraction: number | null; text: string}>>;
    undo: boolean;
    redo: boolean;
  }

  // Files and columns

  type FileOptions = Partial<Record<string, string | number | string[]>>;

  /** `rows` from `header_start` up to `data_start` are the header. */
  type LayoutPreview = {
    rows: [skipCount: number, cells: string[]][];
    header_start: number;
    data_start: number;
    is_uncertain: boolean;
  };

  interface OpenFilePayload {
    /** The upload limit in bytes, or null if uploads are disabled. */
    limit: number | null;
    table: string;
    options: FileOptions;
    sheet: string | null;
    sheets: string[];
    removable: boolean;
    preview: LayoutPreview | null;
  }

  /** It has either `upload` or `table`. */
  interface ReadErrorPayload {
    message: string;
    options: FileOptions;
    alternatives: {label: string; options: FileOptions}[];
    upload?: string;
    table?: string;
    sheets?: string[];
  }

  interface ColumnsPayload {
    source: [table: string, options: FileOptions];
    notes: string[];
    first_note: string | null;
    n_notes: number;
    placeholder: [value: number, columnCount: number] | null;
    missing: string[];
    changed: boolean;
  }

  interface ColumnRow {
    /** The name in the file. `shown` is the user's alias, or the same name. */
    name: string;
    shown: string;
    kind: Kind;
    role: "ranked" | "identifier" | "left_out";
    used: boolean;
    missing: number;
    distinct: number;
    bounds: string[] | null;
    levels: string;
    declared: string[];
    note: string;
  }

  // Selection

  type ClauseNode =
    | {text: Segments; path: number[]; editable: boolean}
    | {join: "and" | "or" | "not"; parts: ClauseNode[]};

  interface SelectionPayload {
    chips: ClauseNode | null;
    rows: number;
    focus_rows: number;
    selected: number | null;
    focus: Segments[];
    baseline?: {text: Segments; rows: number; both: number; compared?: [number, number]};
  }

  interface RangeForm {
    column: string;
    bounds: {low: string; high: string; low_open: boolean; high_open: boolean};
  }

  /** Empty on success. */
  interface EditResult {
    error?: string;
    parts?: [before: string, invalid: string, after: string];
  }

  // Ranking and rule

  interface AttributeRow {
    name: string;
    kind: Kind;
    score: number;
    gain: number;
    gain_ratio: number;
    chance: boolean;
    exact: boolean;
    any_period: boolean;
    split: string | null;
    side_rows: number;
    side_described: number;
    selected: number[];
    others: number[];
  }

  type DuplicateGroup = {name: string; copies: AttributeRow[]; n_copies: number};

  type UnrankedReason =
    | "selected_on"
    | "set_aside"
    | "identifier"
    | "weight"
    | "text"
    | "constant"
    | "empty"
    | "left_out"
    | "unused";

  interface UnrankedColumns {
    reason: UnrankedReason;
    label: string;
    names: string[];
    count: number;
  }

  interface UnknownRows {
    text: string;
    excluded: boolean;
    included_by_user: boolean;
  }

  interface PanelPayload {
    given: Segments[];
    unranked: UnrankedColumns[];
    against: boolean;
    has_times: boolean;
    unknown?: UnknownRows;
    examples?: Segments[];
    message?: string;
  }

  interface RankingPayload extends PanelPayload {
    ranked: (AttributeRow & DuplicateGroup)[];
    selected_on: DuplicateGroup[];
    following: AttributeRow[];
    n_head: number;
    n_columns: number;
    rest_is_chance: boolean;
    too_few_rows: boolean;
    tied: string[];
    inverted: boolean;
    described: number;
    rows: number;
    any_period_heading: string;
    set_aside: number[];
    counted_as?: string;
    chosen_group?: string;
  }

  type Panel = RankingPayload | (PanelPayload & {ranked?: undefined; selected_on?: undefined});

  interface RulePayload {
    offered: true;
    conditions: string[];
    in_full: string[];
    precision: number;
    recall: number;
    base_rate: number;
    held_out: number;
    covered: number;
    missed: number;
    wrongly_included: number;
  }

  type Rule = RulePayload | {offered: boolean; message?: string; conditions?: undefined};

  // Histograms and scatterplots

  interface HistogramCard {
    name: string;
    kind: Kind;
    note: string;
    labels: string[];
    names: string[];
    ticks: Tick[];
    has_missing: boolean;
    totals: number[];
    selected: number[] | null;
    baseline: number[] | null;
    left_out?: number[];
    counted?: number[];
    base_rate?: number;
    intervals?: number[][];
    spans?: number[][];
    window?: string;
  }

  interface HistogramsPayload {
    cards: HistogramCard[];
    start: number;
    found: number;
    is_single?: boolean;
  }

  interface HistogramsView {
    rate?: boolean;
    ranked?: boolean;
    enlarged?: string;
  }

  type ValueSort = "value" | "rows" | "selected" | "rate" | "lift" | "excess";

  interface DetailView {
    column?: string;
    enlarged?: boolean;
    search?: string;
    sort?: ValueSort;
    descending?: boolean;
  }

  interface ValueRow {
    code: number;
    text: string | null;
    in_split: boolean;
    total: number;
    left_out: number;
    rows: number;
    selected: number;
    rate: number | null;
    lift: number | null;
    excess: number;
  }

  interface ValueTable {
    values: ValueRow[];
    start: number;
    size: number;
    found: number;
  }

  interface DetailPayload {
    column: string;
    base_rate: number;
    table?: ValueTable;
    card?: HistogramCard;
    split?: string;
  }

  type Points = {x: ArrayLike<number>; y: ArrayLike<number>};
  type ColorLegend = {
    column: string;
    swatches: [label: string, color: string][];
    ramp: string[];
    ticks: [fraction: number, label: string][];
  };
  /** See `Marks` in engine/render/scatter/marks.py. A `Uint8Array` of colors is RGBA. */
  type Marks = {
    unplotted_count: number;
    left_out_count: number;
    margins: [low: number, high: number][][];
    labels: [x: number, y: number, width: number, height: number, texts: string[]][];
    dots?: Points & {group: Uint8Array; fill: Uint8Array; edge: Uint8Array | null; size: number};
    image?: Uint8Array;
    tiles?: [left: number, right: number, bottom: number, top: number, string, boolean][];
    rings?: Points & {size: Float64Array; color: string[]};
    highlight?: Points;
    legend?: ColorLegend;
    is_faded?: boolean;
  };
  type Axis = {column: string; scale?: Scale};

  interface PlotPayload {
    /** It changes with the axes, so that the server can reject a gesture on stale ones. */
    frame: number;
    x: Axis;
    y: Axis;
    kinds: Kind[];
    /** [left, right, bottom, top] in data coordinates. */
    window: number[];
    zoomed: boolean;
    ticks: Tick[][];
    image_size: [width: number, height: number];
    marks: Marks;
    picked: Points;
    aspect_ratio?: number;
    outlines: [xs: number[], ys: number[]][];
    areas?: [xs: number[], ys: number[], color: string][];
    cuts?: number[][];
    chance?: boolean[];
    note?: string | null;
  }

  type Plot =
    PlotPayload | {frame: number; message: string; searching?: boolean; window?: undefined};
  interface RowTooltip {
    title: string | null;
    /** Null for a cell of a grid. */
    number: number | null;
    cells: [name: string, text: string][];
  }

  // Rows

  type RowFilter = "selected" | "all" | "missed" | "wrongly_included";

  interface RowsPayload {
    filter: RowFilter;
    filters: RowFilter[];
    sort: string | null;
    descending: boolean;
    rows: PageRange;
    columns: PageRange;
    search: string;
    names: string[];
    kinds: Kind[];
    indices: number[];
    cells: (string | null)[][];
    selected: boolean[];
    baseline: boolean[];
  }

  // Tree

  type TreeLayout = "cards" | "compact";
  type ModelOptions = {target: string | null; [name: string]: OptionValue};

  interface TreePayload {
    options: ModelOptions;
    measure: Measure;
    examples: string[];
    summary?: string;
    earlier?: string | null;
  }

  interface GrownTree extends TreePayload {
    phase: "grown";
    /** It changes with each tree, so that the server can reject a click on a stale one. */
    number: number;
    drawings: {
      layouts: Record<TreeLayout, string>;
      is_stump: boolean;
      n_hidden: number;
      cards_min_size: [width: number, height: number];
      /** Lines of text by node key. A key is the path from the root, in "y" and "n" characters. */
      descriptions: Record<string, string[]>;
    };
    chosen: string[];
    decision_path: DecisionPathPayload;
    evaluation?: EvaluationPayload;
    can_plot?: boolean;
  }

  type Tree = GrownTree | (TreePayload & {phase: "idle" | "growing" | "refused"; error?: string});

  interface EvaluationPayload {
    accuracy: number;
    baseline: number;
    method: string;
    classes: {name: string; color: string}[];
    names: string[];
    confusion: number[][];
  }

  interface ValueField {
    name: string;
    text: string;
    is_typed: boolean;
    levels: string[];
    /** Null unless the column is numeric. */
    thresholds: string[] | null;
  }

  interface DecisionPathPayload {
    row: number | null;
    changed: boolean;
    fields: ValueField[];
    path?: {
      steps: {question: string; column: string; value_text: string; answer: boolean}[];
      leaf: string;
      verdict: string;
      actual: string | null;
    };
    color?: string;
    held_out?: boolean;
    error?: string;
  }

  // Formula

  type FormulaView = "charts" | "graph";
  type Box = [x: number, y: number, width: number, height: number];

  interface FormulaPayload {
    options: ModelOptions & {shape: string};
    has_selection: boolean;
    examples: string[];
    error: string | null;
  }

  interface SearchPayload extends FormulaPayload {
    subject: string;
    is_final: boolean;
    stale_label: string | null;
    measure: string;
    candidates: {edges: number; score: string; shape: string}[];
    chosen: number;
    baselines: [name: string, score: string][];
    above_chance: boolean;
    notes: string[];
    /** `equation` and `symbols` are HTML that the server has escaped. */
    equation: string;
    symbols: string[];
    is_explained: boolean;
    /** For each node, the paths that draw the selected rows. */
    selected: [color: string, path: string][][] | null;
    lassos: [node: number, xs: number[], ys: number[]][];
    row: number | null;
    /** For each node. `point` is in fractions of the chart's width and height. */
    row_markers: [text: string, point: (number | null)[] | null][] | null;
  }

  type Formula = SearchPayload | (FormulaPayload & {candidates?: undefined});

  /** `cards`, `frames` and `dots` have an item for each node, in SVG coordinates. */
  interface PlotsPayload {
    tag: string;
    views: Record<FormulaView, {svg: string; cards: Box[]}>;
    legend: string;
    frames: Box[];
    dots: ([xs: Float32Array, ys: Float32Array] | null)[];
    rows: number[];
    n_rows: number;
  }

  // Sharing

  interface LinkPayload {
    query: Record<string, string>;
    host: string | null;
    private: boolean;
    named: boolean;
  }

  type SavedView = {
    id: string;
    name: string;
    note: string;
    author: string;
    table: string;
    /** Unix time in seconds. */
    saved: number;
  };

  interface ViewList {
    views: SavedView[];
    missing_tables: string[];
    read_only: boolean;
    user: string;
    limits: {name: number; note: number};
  }
}
