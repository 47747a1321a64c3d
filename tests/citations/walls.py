"""Pages that stand in front of an article. A model wrote them, after the common kinds."""

_MENU = "".join(f'<li><a href="/{n}">History of the world, part {n}</a>' for n in range(200))
WALLS = {
    "bot check": "<title>Just a moment</title><script src=c.js></script><h1>example.org</h1>"
    "<p>We need to review the security of your connection before proceeding. This may take a few "
    "seconds, after which you will be taken to the page that you asked for.",
    "puzzle": "<form action=/check><h4>Type the characters that you see in this picture</h4>"
    "<p>Sorry, we just need to make sure that you are a person. For the best results, please "
    "make sure that your browser accepts cookies.</p><input name=a></form>",
    "consent": "<title>Teapot</title><h1>Before you continue</h1>"
    "<p>We and our 214 partners store and access information on your device, such as cookies, and "
    "process personal data, such as unique identifiers and standard information which a device "
    "sends, for personalised advertising and content, measurement, audience research and the "
    "development of services.<p>With your permission, we and our partners may use precise "
    "location data and identification through device scanning. You may click to consent to the "
    "processing described above. Alternatively you may refuse, or see more detailed information "
    "and change your preferences before consenting.<p>Please note that some processing of your "
    "personal data may not require your consent, but you have a right to object to it. Your "
    "preferences will apply to this website only. You can change them or withdraw your consent "
    "at any time by returning to this site and following the link at the bottom of the page, "
    "where you can also read about their other purposes.<form><button>Accept all</button></form>",
    "consent in German": "<p>Wir und unsere Partner verwenden Cookies, um Inhalte zu "
    "personalisieren und die Zugriffe auf unsere Website zu analysieren.<button>Zustimmen</button>",
    "sign-in": "<p>You must be a member to read this article. Sign in below, or create an account "
    "in under a minute.<form><input type=password></form>",
    "shell with menus": f"<title>Teapot, a vessel</title><ul>{_MENU}</ul><div id=app></div>"
    "<footer>Copyright 2024 Example Media Group and its affiliates. All rights are reserved."
    "</footer><script src=app.js></script>",
    "age check": "<p>You must be of legal age in your country to enter. <a href=/in>I am</a>",
    "title near the quote": "<title>A teapot is a vessel for steeping</title><script></script>",
    "frame": "<title>Teapot</title><h1>Our library</h1><iframe src=/inner></iframe>",
    "refresh": '<meta http-equiv="Refresh" content="5; URL=/new"><p>Our article on the teapot, '
    "that fine vessel, has moved to a new address, and you will be taken there.",
}
