// Lists text that overlaps, is clipped or is too small, as Chromium really lays it out.
(widest) => [...document.querySelectorAll("body > section")].flatMap((section) => {
  const svg = section.querySelector("svg"), frame = svg.getBoundingClientRect(), faults = [];
  if (frame.width > widest) faults.push(`${Math.round(frame.width)} px wide`);
  const texts = [...svg.querySelectorAll("text")]
    .map((node) => ({ node, box: node.getBoundingClientRect(), words: node.textContent.trim() }))
    .filter(({ box, words }) => box.width && words);
  texts.forEach(({ node, box, words }, place) => {
    const matrix = node.getScreenCTM();
    const size = parseFloat(getComputedStyle(node).fontSize) * Math.hypot(matrix.a, matrix.b);
    if (size < 10.99) faults.push(`"${words}" is ${size} px`);
    const outside = Math.max(
      frame.left - box.left, box.right - frame.right, frame.top - box.top, box.bottom - frame.bottom);
    if (outside > 0.5) faults.push(`"${words}" is clipped`);
    for (const other of texts.slice(place + 1)) {
      const across = Math.min(box.right, other.box.right) - Math.max(box.left, other.box.left);
      const down = Math.min(box.bottom, other.box.bottom) - Math.max(box.top, other.box.top);
      if (across > 1 && down > 3) faults.push(`"${words}" overlaps "${other.words}"`);
    }
  });
  return faults.slice(0, 3).map((fault) => `${section.title}: ${fault}`);
})
