// The subset of BokehJS that the page uses. bokeh.min.js defines the global `Bokeh`.

declare namespace Bokeh {
  interface Signal {
    emit(): void;
    connect(listener: () => void): void;
  }

  interface Model {
    name: string | null;
    tags: string[];
    change: Signal;
    setv(values: object, options?: {check_eq: boolean}): void;
  }

  interface Tool extends Model {
    active: boolean;
  }

  interface DataSource extends Model {
    length: number;
  }

  interface Renderer extends Model {
    data_source: DataSource;
    glyph: Model;
    visible: boolean;
  }

  interface Range extends Model {
    start: number;
    end: number;
  }

  interface Axis extends Model {
    axis_label: {text: string};
    formatter: {args: object};
    major_label_orientation: number | "horizontal";
    major_label_policy: {min_distance: number};
    properties: {axis_label: {change: Signal}};
    ticker: {ticks: number[]};
  }

  type Geometry =
    | {type: "rect"; x0: number; x1: number; y0: number; y1: number}
    | {type: "poly"; x: Float64Array; y: Float64Array};

  interface Figure extends Model {
    below: Axis[];
    left: Axis[];
    document: Document;
    properties: Record<"inner_width" | "inner_height", {change: Signal}>;
    renderers: Renderer[];
    x_range: Range;
    y_range: Range;
    references(): Set<Model>;
    on_event(type: "tap" | "rangesupdate", listener: () => void): void;
    on_event(
      type: "selectiongeometry",
      listener: (event: {final: boolean; geometry: Geometry}) => void,
    ): void;
  }

  interface FigureView {
    frame: {bbox: ClientRectangle};
    canvas_view: {el: HTMLElement; events_el: HTMLElement};
  }

  /** JSON text, and the buffer that holds the arrays it references. */
  type Message = [text: string, buffer?: ArrayBuffer];

  interface Document {
    all_roots: Model[];
    event_manager: {subscribed_models: Set<Model>};
    add_root(root: Model, options?: {sync: boolean}): void;
    get_model_by_name(name: string): Model | null;
    on_message(channel: string, listener: (message: Message) => void): void;
    on_event(type: "client_reconnected", listener: () => void): void;
    on_event(
      type: "connection_lost",
      listener: (document: Document, event: {timeout: number | null}) => void,
    ): void;
    _trigger_on_change(event: object): void;
  }

  const documents: Document[];
  const index: {find_one(figure: Figure): FigureView | null};
  const embed: {
    add_document_from_session(
      url: string,
      token: string,
      container: HTMLElement,
      rootElements: (HTMLElement | undefined)[],
    ): Promise<unknown>;
  };

  function set_log_level(level: "warn"): void;
  function require(module: "document/events"): {
    MessageSentEvent: new (document: Document, channel: string, text: string) => object;
  };
  function require(module: "core/util/ndarray"): {
    Uint8NDArray: new (buffer: ArrayBuffer, shape: [number, number]) => Uint8Array;
    Uint32NDArray: new (buffer: ArrayBuffer, shape: [number, number]) => Uint32Array;
  };
}
