// The messages between the page and the server. tsc checks the scripts against these declarations,
// and tests/app/test_protocol.py checks `Commands` and `Queries` against the server.

declare namespace Protocol {
  /** Each takes one object of arguments. The return type is the result of `callCommand`. */
  interface Commands {
    "columns.kind"(args: {column: string; kind: string}): null;
    "columns.missing"(args: {values: string[]; column?: string}): null;
    "columns.rename"(args: {column: string; name: string}): null;
    "columns.reset"(): null;
    "columns.role"(args: {column: string; role: string}): null;
    "columns.role_of_matches"(args: {text: string; noted: boolean; role: string | null}): null;
    "columns.use"(args: {column: string; used: boolean}): null;
    "detail.enlarge"(args: {on: boolean}): null;
    "detail.focus"(args: {column: string; code: number}): null;
    "detail.open"(args: {column: string | null}): null;
    "detail.page"(args: {start: number}): null;
    "detail.search"(args: {text: string}): null;
    "detail.select"(args: {column: string; first: number; last: number; mode: Mode}): null;
    "detail.sort"(args: {sort: ValueSort; descending: boolean}): null;
    "detail.value"(args: {
      column: string;
      code: number;
      mode: Mode;
      rows?: "all" | "selected";
    }): null;
    "detail.zoom"(args: {column: string; first: number; last: number}): null;
    "detail.zoom_out"(): null;
    "export.plot"(args: {plot: PlotName}): null;
    "export.ranking"(): null;
    "export.report"(args: {rows?: boolean}): null;
    "export.rows"(args: {format: "csv" | "parquet"}): null;
    "formula.choose"(args: {edges: number}): null;
    "formula.lasso"(args: {
      tag: string;
      node: number;
      xs: number[];
      ys: number[];
      mode: Mode;
    }): null;
    "formula.options"(args: {changes: Record<string, OptionValue>}): null;
    "formula.search"(): null;
    "formula.stop"(): null;
    "header.cancel"(args: {job: string}): null;
    "header.open"(args: {table: string}): null;
    "header.redo"(): null;
    "header.tab"(args: {name: string}): null;
    "header.tables"(): null;
    "header.undo"(): null;
    "reload.start"(): null;
    "histograms.enlarge"(args: {column: string | null}): null;
    "histograms.ranked"(args: {on: boolean}): null;
    "histograms.rate"(args: {on: boolean}): null;
    "histograms.select"(args: {
      column: string;
      first: number;
      last: number;
      mode: Mode;
      live?: boolean;
    }): null;
    "histograms.view"(args: {search: string; start: number; size: number}): null;
    "histograms.zoom"(args: {column: string; first: number; last: number}): null;
    "histograms.zoom_out"(): null;
    "open_file.discard"(args: {upload: string}): null;
    "open_file.read"(args: {upload: string; options: FileOptions}): null;
    "open_file.remove"(args: {table: string}): null;
    "open_file.reread"(args: {table: string; options: FileOptions}): null;
    "panel.accept"(args: {column: string}): null;
    "panel.example"(args: {index: number}): null;
    "panel.fold"(args: {on: boolean}): null;
    "panel.group_by"(args: {label: string}): null;
    "panel.include_unknown"(args: {on: boolean}): null;
    "panel.leave_out"(args: {column: string; out?: boolean}): null;
    "panel.measure"(args: {measure: string}): null;
    "panel.rank_identifier"(args: {column: string}): null;
    "panel.remove_given"(args: {index: number}): null;
    "panel.restore_all"(): null;
    "panel.select"(args: {column: string; mode: Mode}): null;
    "panel.time_parts"(args: {on: boolean}): null;
    "panel.use_groups"(args: {on: boolean}): null;
    "restore.view"(args: {id: string}): null;
    "rows.filter"(args: {filter: RowFilter}): null;
    "rows.page"(args: {row?: number; column?: number}): null;
    "rows.pick"(args: {rows: number[]; on: boolean}): null;
    "rows.search"(args: {text: string}): null;
    "rows.select"(args: {errors: RowFilter}): null;
    "rows.sort"(args: {column: string | null; descending?: boolean}): null;
    "rule.open"(args: {on: boolean}): null;
    "rule.select"(): null;
    "scatter.box"(args: {frame: number; box: number[]; mode: Mode}): null;
    "scatter.color"(args: {column: string | null}): null;
    "scatter.lasso"(args: {frame: number; xs: number[]; ys: number[]; mode: Mode}): null;
    "scatter.pick"(args: {
      frame: number;
      point: number[];
      radius: number[];
      mode: Mode;
    }): RowTooltip | null;
    "scatter.plot"(args: {column: string; side?: "x" | "y"}): null;
    "scatter.scale"(args: {side: "x" | "y"; scale: Scale}): null;
    "scatter.zoom"(args: {frame: number; window: number[] | null}): null;
    "selection.bounds"(args: {
      path: number[];
      low: string;
      high: string;
      low_open: boolean;
      high_open: boolean;
    }): EditResult;
    "selection.clear"(): null;
    "selection.condition"(args: {text: string; mode?: Mode; path?: number[]}): EditResult;
    "selection.focus"(): null;
    "selection.follow"(args: {row: number | null}): null;
    "selection.invert"(): null;
    "selection.pin"(): null;
    "selection.remove"(args: {path: number[]}): null;
    "selection.unfocus"(args: {depth: number}): null;
    "selection.unpin"(): null;
    "share.link"(args: {view: string | null}): LinkPayload;
    "top_two.box"(args: {frame: number; box: number[]; mode: Mode}): null;
    "top_two.lasso"(args: {frame: number; xs: number[]; ys: number[]; mode: Mode}): null;
    "top_two.pair"(args: {pair: Pair}): null;
    "top_two.pick"(args: {
      frame: number;
      point: number[];
      radius: number[];
      mode: Mode;
    }): RowTooltip | null;
    "top_two.zoom"(args: {frame: number; window: number[] | null}): null;
    "tree.collapse"(args: {key: string}): null;
    "tree.expand"(): null;
    "tree.follow"(args: {row: number | null}): null;
    "tree.hover"(args: {key: string | null}): null;
    "tree.options"(args: {changes: Record<string, OptionValue>}): null;
    "tree.plot"(): null;
    "tree.release"(args: {keep: "current" | "earlier"}): null;
    "tree.resize"(args: {width: number; height: number}): null;
    "tree.resume"(): null;
    "tree.select"(args: {number: number; key: string; mode: Mode}): null;
    "tree.set_value"(args: {column: string; text: string}): null;
    "views.delete"(args: {id: string}): true;
    "views.rename"(args: {id: string; name: string}): true;
    "views.save"(args: {name: string; note: string; author: string}): SavedView;
  }

  interface Queries {
    "columns.find"(args: {
      text: string;
      noted: boolean;
      start: number;
    }): PageRange & {rows: ColumnRow[]};
    "export.condition"(args: {language: Language}): string;
    "export.svg"(args: {plot: PlotName}): {svg: string; filename: string};
    "formula.svg"(args: {view: FormulaView}): string;
    "formula.targets"(args: {search: string}): ColumnList;
    "formula.text"(args: {form: "text" | "latex" | "numpy"}): string;
    "panel.groups"(args: {search: string}): ColumnList;
    "panel.medians"(args: {column: string}): (string | null)[];
    "panel.rows"(args: {start: number; stop: number}): AttributeRow[];
    "panel.unranked"(args: {search: string; reason: UnrankedReason}): ColumnList;
    "rule.code"(args: {language: Language}): string;
    "scatter.color_columns"(args: {search: string}): ColumnList;
    "scatter.columns"(args: {search: string}): ColumnList;
    "scatter.row"(args: {point: number[]; radius: number[]}): RowTooltip;
    "selection.clause"(args: {path: number[]}): {text: string} | RangeForm;
    "top_two.row"(args: {point: number[]; radius: number[]}): RowTooltip;
    "tree.export"(args: {form: "svg" | "dot" | "sql"; layout: TreeLayout}): string;
    "tree.targets"(args: {search: string}): ColumnList;
    "views.all"(): ViewList;
  }

  /** The queries that a column picker can send. */
  type ColumnQuery = {
    [Name in keyof Queries]: ReturnType<Queries[Name]> extends ColumnList ? Name : never;
  }[keyof Queries];

  interface Topics {
    // Emitted by the page itself.
    connection: "open" | "retrying" | "closed";
    sent: string;
    /** A command's name, or null if the connection closed before one was acknowledged. */
    unsent: string | null;
    tab: string;
    // Published by the server.
    address: string;
    columns: ColumnsPayload;
    "columns.error": string;
    detail: DetailPayload | null;
    download: string;
    formula: Formula;
    "formula.plots": PlotsPayload | null;
    header: {table: string; rows: number; columns: number};
    histograms: HistogramsPayload;
    notice: {text: string; error: boolean; persistent?: boolean};
    open_file: OpenFilePayload;
    "open_file.error": ReadErrorPayload;
    outage: {text: string; error: boolean} | null;
    reload: {can_reload: boolean; warning: string | null};
    panel: Panel;
    reply: {name: string; number: number; result: unknown; error: string | null};
    rows: RowsPayload;
    rule: Rule;
    scatter: Plot;
    selection: SelectionPayload;
    state: State;
    status: Status;
    tables: string[];
    top_two: Plot;
    tree: Tree;
  }
}
