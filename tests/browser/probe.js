// Times come from the page's clock. A frame is a new <svg>, a loaded <img> or a draw on a <canvas>
// under probe.root: `dom` is when that happened, `paint` just after the next render.
window.probe = {root: null, frames: [], input: 0, bytes: 0, traffic: 0};
(() => {
  const p = window.probe;
  const mark = node => {
    if (!p.root?.contains(node)) return;
    const frame = {dom: performance.now(), paint: null};
    p.frames.push(frame);
    requestAnimationFrame(() => {
      const channel = new MessageChannel();
      channel.port1.onmessage = () => { frame.paint = performance.now(); };
      channel.port2.postMessage(0);
    });
  };
  for (const type of ['keydown', 'pointerdown'])
    addEventListener(type, e => { p.input = e.timeStamp; }, true);
  document.addEventListener('load', e => e.target.tagName === 'IMG' && mark(e.target), true);
  new MutationObserver(records => {
    const svg = records.flatMap(r => [...r.addedNodes])
      .find(n => n.tagName === 'svg' || n.querySelector?.('svg'));
    if (svg) mark(svg);
  }).observe(document, {childList: true, subtree: true});
  const drawImage = CanvasRenderingContext2D.prototype.drawImage;
  CanvasRenderingContext2D.prototype.drawImage = function (...args) {
    drawImage.apply(this, args);
    mark(this.canvas);
  };
  window.WebSocket = class extends WebSocket {
    constructor(...args) {
      super(...args);
      if (String(args[0]).includes('/api/kernels/'))
        this.addEventListener('message', e => {
          p.bytes += e.data.byteLength ?? e.data.length;
          p.traffic = performance.now();
        });
    }
  };
})();
