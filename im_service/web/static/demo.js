const { lang } = document.documentElement;
const widget = LYShopIMWidget.init({ lang, title: document.title });
document.querySelector("[data-opens-chat]").addEventListener("click", widget.open);
