const form = document.querySelector("form"), box = form.elements.query;
box.addEventListener("input", () => box.setCustomValidity(""));
form.addEventListener("submit", event => {
  event.preventDefault();
  const escape = character => "%" + character.charCodeAt(0).toString(16).toUpperCase();
  const bytes = new TextEncoder().encode(box.value.replace(/\s+/g, " ").trim().replace(/[:"*?<>|/\\]/g, escape));
  if (bytes.length === 0) {
    box.setCustomValidity("Type a word to search for.");
  } else if (bytes.length > form.dataset.longest) {
    box.setCustomValidity("This search is too long. Leave some words out.");
  }
  if (box.reportValidity()) {
    location.href = form.dataset.folder + encodeURIComponent(new TextDecoder().decode(bytes)) + ".html";
  }
});
