// A drop zone that sends files in pieces, each once the kernel has taken the one before.

const PIECE = 1 << 20;
const megabytes = (bytes) => `${Math.ceil(bytes / 2 ** 20)} MB`;

function render({ model, el }) {
  const input = Object.assign(element("input"), { type: "file", multiple: true });
  const invitation = "Drop files here, or click to choose";
  const prompt = element("span", "", invitation);
  const zone = element("label", "wb-drop", input, prompt);
  el.replaceChildren(zone);

  let taken = () => {};
  const acknowledge = () => taken();
  model.on("msg:custom", acknowledge);
  const send = (message, buffers = []) =>
    new Promise((resolve) => {
      taken = resolve;
      model.send(message, undefined, buffers);
    });

  async function upload(files) {
    if (!files.length || input.disabled) return;
    const [bytes, most] = [files.reduce((sum, { size }) => sum + size, 0), model.get("most_bytes")];
    const what = files.length > 1 ? `${files.length} files of ${megabytes(bytes)} in all` : `${files[0].name} (${megabytes(bytes)})`;
    if (bytes > most || files.length > model.get("most_files")) {
      const limits = `the limits are ${megabytes(most)} and ${model.get("most_files")} files`;
      prompt.textContent = `Did not send ${what}: ${limits}. ${invitation}`;
      input.value = "";
      return;
    }
    input.disabled = true;
    try {
      await send({ step: "begin" });
      for (const file of files) {
        for (let start = 0; start === 0 || start < file.size; start += PIECE) {
          prompt.textContent = `Sending ${file.name}: ${Math.round((100 * start) / (file.size || 1))}%`;
          const piece = await file.slice(start, start + PIECE).arrayBuffer();
          await send({ step: "piece", name: file.name }, [piece]);
        }
      }
      await send({ step: "end" });
      prompt.textContent = `${files.map(({ name }) => name).join(", ")} · ${invitation}`;
    } catch (error) {
      prompt.textContent = `The browser could not read that (${error.message}). ${invitation}`;
    } finally {
      input.value = "";
      input.disabled = false;
    }
  }

  input.onchange = () => upload([...input.files]);
  zone.ondragover = (event) => {
    event.preventDefault();
    event.stopPropagation();
  };
  zone.ondrop = (event) => {
    zone.ondragover(event);
    upload([...event.dataTransfer.files]);
  };
  return () => model.off("msg:custom", acknowledge);
}
