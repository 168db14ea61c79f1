// Argument types of the element builders in core/dom.js.

/** `null`, `undefined` and `false` are skipped, and arrays are flattened. */
type Child = Node | string | number | null | undefined | false | Child[];

/** The element type of a selector such as "button.quiet". The default tag is "div". */
type ElementOf<Selector extends string> = Selector extends `${infer Tag}.${string}`
  ? ElementOf<Tag>
  : Selector extends keyof HTMLElementTagNameMap
    ? HTMLElementTagNameMap[Selector]
    : HTMLDivElement;

type ElementEvents = HTMLElementEventMap & {focusin: FocusEvent; focusout: FocusEvent};

/** An `on<type>` key adds an event listener. Any other key sets an attribute. */
type Attributes<E extends Element = HTMLElement> = {
  [Type in keyof ElementEvents as `on${Type}`]?:
    ((event: ElementEvents[Type] & {currentTarget: E}) => void) | null;
} & {
  class?: string | false | null;
  style?: Record<string, string | number>;
  [name: string]: unknown;
};

type ClickListener = (event: MouseEvent & {currentTarget: HTMLButtonElement}) => void;

type ModifierKeys = Partial<Pick<MouseEvent, "shiftKey" | "ctrlKey" | "metaKey" | "altKey">>;

/** A point in viewport pixels. */
type ClientPoint = Pick<MouseEvent, "clientX" | "clientY">;

/** A rectangle in viewport pixels. */
type ClientRectangle = Pick<DOMRect, "x" | "y" | "width" | "height">;
