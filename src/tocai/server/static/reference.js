// The API reference: Swagger UI, showing our OpenAPI description.

SwaggerUIBundle({
  url: "openapi.json",
  dom_id: "#reference",
  defaultModelsExpandDepth: 0,
  syntaxHighlight: false, // some of its colours are too faint to read
  validatorUrl: null, // it is on another host
});

// It gives these controls no name that a screen reader could say.
const NAMES = {
  "[data-param-name] :is(select, input)": (control) => control.closest("[data-param-name]").dataset.paramName,
  "[data-property-name] :is(select, input)": (control) =>
    control.closest("[data-property-name]").dataset.propertyName,
  ".opblock-section-request-body :is(textarea, input)": () => "Request body",
  ".copy-to-clipboard button": () => "Copy",
};
new MutationObserver(() => {
  for (const [selector, nameOf] of Object.entries(NAMES)) {
    for (const control of document.querySelectorAll(selector)) control.ariaLabel ??= nameOf(control);
  }
}).observe(document.body, { childList: true, subtree: true });
