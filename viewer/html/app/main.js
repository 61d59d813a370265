// Reads the profile out of the page and joins the views to it.

import { Payload } from "./model/payload.js";
import { Profile } from "./model/profile.js";
import { remembering, Session } from "./model/session.js";
import { banner, createCaptions } from "./views/captions.js";
import { Colors } from "./views/colors.js";
import { createDetails } from "./views/details.js";
import { byId } from "./views/dom.js";
import { listenToKeys } from "./views/keys.js";
import { listenToMenu } from "./views/menu.js";
import { Stage } from "./views/stage.js";
import { FunctionTable } from "./views/table.js";
import { TimelineView } from "./views/timeline-view.js";
import { Toolbar } from "./views/toolbar.js";
import { createTrail } from "./views/trail.js";

/**
 * The same work, put off until the next frame has been shown, and done once however often it is
 * asked for until then. The panel is marked busy meanwhile.
 * @param {() => void} work
 */
function afterPaint(work) {
    const panel = byId("panel");
    const run = () => {
        panel.ariaBusy = "false";
        work();
    };
    return () => {
        if (panel.ariaBusy !== "true") requestAnimationFrame(() => setTimeout(run));
        panel.ariaBusy = "true";
    };
}

/** @param {Profile} profile */
function start(profile) {
    const session = new Session(profile);
    const prefersDark = matchMedia("(prefers-color-scheme: dark)");
    const colorsFor = remembering((/** @type {boolean} */ dark) => new Colors(profile, dark));
    const colors = () =>
        colorsFor(session.state.theme ? session.state.theme === "dark" : prefersDark.matches);

    const { time } = profile.header;
    byId("app").hidden = false;
    byId("time").hidden = !time;
    byId("panel").classList.toggle("difference", Boolean(profile.header.comparison));
    const stage = new Stage(session, colors);
    const { graph, callers } = stage;
    const choose = graph.reveal.bind(graph);
    const timeline = time && new TimelineView(session, colors, [time.start, time.end]);
    const toolbar = new Toolbar(session);
    const table = new FunctionTable(session, colors, choose);
    const renderCaptions = createCaptions(session, colors);
    const renderTrail = createTrail(session, graph);
    const renderDetails = createDetails(session, colors, choose);
    listenToKeys(session, [graph, callers]);
    listenToMenu(session);

    // The panel walks the whole profile, and a zoom should not wait for that.
    const renderPanel = afterPaint(() => {
        if (session.state.panel !== "on") return;
        table.render();
        const hasSubject = ["callers", "source"].includes(session.state.view);
        renderDetails(hasSubject ? session.subject : session.chosen || (table.rows[0]?.fn ?? 0));
    });
    const render = () => {
        stage.arrange();
        renderCaptions();
        toolbar.render();
        renderTrail();
        timeline?.render();
        stage.render(); // last, since the others decide how much room it has
        renderPanel();
    };
    session.listeners.push(render);
    prefersDark.addEventListener("change", render);
    render();
    performance.mark("drawn");
}

Payload.decode(byId("payload").textContent ?? "")
    .then((payload) => start(new Profile(payload)))
    .catch((error) => {
        const advice = "The file may be damaged, or the browser older than 2023.";
        byId("banners").append(banner("crash", "Cannot show the profile", `${error}. ${advice}`));
    });
