// The cards of the inputs. It asks for the curves of those in sight, and only when the last answer has come,
// so that moves never queue up.
const DAY = 86_400_000; // the model counts dates in days

const read = (control) =>
  control.type === "select-one" ? control.selectedIndex : control.valueAsNumber / (isDate(control) ? DAY : 1);
const isDate = (control) => control.type.startsWith("date");
const isUsable = (value) => Math.abs(value) < 1e30; // neither half typed, nor too large for the network

export default {
  template: `<div @input="move" @focusout="refill"></div>`,
  props: { controls: String, values: Array, answer: Number },
  mounted() {
    this.$el.innerHTML = this.controls;
    Object.assign(this, { cards: [...this.$el.children], inSight: new Set(), moves: {}, written: [] });
    this.values.forEach((value, at) => this.write(at, value));
    this.observer = new IntersectionObserver((entries) => {
      for (const { target, isIntersecting } of entries)
        this.inSight[isIntersecting ? "add" : "delete"](Number(target.dataset.at));
      this.ask();
    });
    this.cards.forEach((card) => this.observer.observe(card));
  },
  unmounted() {
    this.observer.disconnect();
  },
  methods: {
    write(at, value, source) {
      this.written[at] = value;
      for (const control of this.cards[at].querySelectorAll("input"))
        if (control !== source)
          control.valueAsNumber = isDate(control) ? Math.round(value * 1440) * 60_000 : +value.toPrecision(7);
    },
    move({ target }) {
      const at = target.closest("[data-at]").dataset.at, value = read(target);
      if (!isUsable(value)) return;
      this.write(at, (this.moves[at] = value), target);
      this.ask();
    },
    refill({ target }) {
      const at = target.closest("[data-at]").dataset.at;
      if (!isUsable(read(target))) this.write(at, this.written[at]); // it is the one that still counts
    },
    ask() {
      this.isStale = this.isWaiting;
      if (this.isWaiting) return;
      this.isWaiting = true;
      this.$emit("ask", this.moves, [...this.inSight]);
      this.moves = {};
    },
    show({ answer, curves, outside, values }) {
      if (answer) getHtmlElement(this.answer).innerHTML = answer;
      for (const at in curves) this.cards[at].querySelector(".curve").innerHTML = curves[at];
      for (const at in values) if (!(at in this.moves)) this.write(at, values[at]);
      this.cards.forEach((card, at) => card.classList.toggle("outside", !!outside?.includes(at)));
      this.isWaiting = false;
      if (this.isStale) this.ask();
    },
  },
};
