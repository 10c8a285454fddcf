// Shows one of its drawings, and changes to another only while the user is at rest.
const TYPING_PAUSE = 1000;
const CONTROLS = "button, input, select, textarea, [tabindex='0']";

let touches = 0, keyboardUntil = 0, unconfirmed = null, isChoosingFile = false, focusedKey;

const on = (types, handle) =>
  types.split(" ").forEach((type) => document.addEventListener(type, ({ target }) => handle(target), true));
on("pointerdown keydown input change drop", () => touches++);
on("keydown", () => (keyboardUntil = performance.now() + TYPING_PAUSE));
on("keyup", (target) => target.matches(".q-field__native:read-write") || (keyboardUntil = 0));
on("pointerdown change", () => (keyboardUntil = 0));
on("input", (target) => (unconfirmed = target.closest(".typed") && target));
on("change", () => (unconfirmed = null));
on("click", (target) => (isChoosingFile ||= target.type === "file"));
on("pointerdown keydown change cancel", () => (isChoosingFile = false));
on("focusin", (target) => (focusedKey = target.closest("[data-key]")?.dataset.key ?? focusedKey));

const isBusy = () =>
  isChoosingFile ||
  document.activeElement === unconfirmed ||
  performance.now() < keyboardUntil ||
  document.querySelector(":active, [role=combobox][aria-expanded=true], .q-uploader__spinner, .q-uploader--dnd");

function refocus() {
  if (focusedKey === undefined || document.activeElement !== document.body) return;
  const own =
    [...document.querySelectorAll("[data-key]")].find((it) => it.dataset.key === focusedKey) ??
    document.querySelector("[role=tab][aria-selected=true]");
  (own.matches(CONTROLS) ? own : own.querySelector(CONTROLS) ?? own).focus({ preventScroll: true });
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
      this.$nextTick(refocus);
      return drawing;
    },
  },
};
