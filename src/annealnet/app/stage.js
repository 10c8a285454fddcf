// Shows one of its drawings, and changes to another only while the user is at rest.
const KEY_PRESS = 1000, TYPING_PAUSE = 10_000; // in milliseconds, the longest that each is waited for
const CONTROLS = "button, input:not([type=file]), select, textarea, [tabindex='0']";
const IN_USE = ":active, :is(select:open), [role=combobox][aria-expanded=true], .drop .q-circular-progress";

let touches = 0, keyUntil = 0, editing = {}, isChoosingFile = false, focusedKey;

const on = (types, handle) => types.split(" ").forEach((type) => document.addEventListener(type, handle, true));
on("pointerdown click keydown input change drop", () => touches++);
on("keydown", () => (keyUntil = performance.now() + KEY_PRESS));
on("keyup pointerdown", () => (keyUntil = 0));
on("input compositionend", ({ target, isComposing }) => {
  const isUnsent = isComposing || target.closest(".typed");
  editing = { target, until: isUnsent ? Infinity : performance.now() + TYPING_PAUSE };
});
on("change pointerdown", () => (editing = {}));
on("keydown", ({ key, isComposing }) => key === "Enter" && !isComposing && (editing = {}));
on("click", ({ target }) => (isChoosingFile ||= target.type === "file"));
on("pointerdown keydown change cancel", () => (isChoosingFile = false));
on("focusin", ({ target }) => (focusedKey = target.closest("[data-key]")?.dataset.key ?? focusedKey));

const isBusy = () =>
  isChoosingFile ||
  performance.now() < Math.max(keyUntil, document.activeElement === editing.target ? editing.until : 0) ||
  document.querySelector(IN_USE);

const all = (selector) => [...document.querySelectorAll(selector)];

// Returns a function that puts the focus, the caret and scrolled lists back as they are now.
function keepPlace() {
  const scrolls = new Map(all("[data-scroll]").map((own) => [own.dataset.scroll, [own.scrollLeft, own.scrollTop]]));
  const { selectionStart, selectionEnd } = document.activeElement;
  return () => {
    all("[data-scroll]").forEach((own) => own.scrollTo(...(scrolls.get(own.dataset.scroll) ?? [0, 0])));
    if (focusedKey === undefined || document.activeElement !== document.body) return;
    const own =
      all("[data-key]").find((it) => it.dataset.key === focusedKey) ?? all("[role=tab][aria-selected=true]")[0];
    const control = own.matches(CONTROLS) ? own : own.querySelector(CONTROLS) ?? own;
    control.focus({ preventScroll: true });
    if (selectionStart != null && control.selectionStart != null) control.setSelectionRange(selectionStart, selectionEnd);
  };
}

export default {
  inheritAttrs: false,
  data: () => ({ shown: null }),
  render() {
    return this.$slots.default().find((drawing) => drawing.key === this.shown);
  },
  methods: {
    touchesAtRest: () => (isBusy() ? null : touches),
    show(drawing, touchesBefore) {
      if (touches !== touchesBefore) return this.shown; // it may lack what the user has just done
      this.shown = drawing;
      this.$nextTick(keepPlace());
      return drawing;
    },
  },
};
