"""The desk's own words, in the shopper's language."""

from pipelines.language import Language

Phrase = dict[Language, str]

HANDING_OFF: Phrase = {"zh": "正在为您转接人工客服…", "en": "Connecting you to a person…"}
NOBODY_ON: Phrase = {
    "zh": "客服暂时不在线。请留言，我们上线后会在这里回复您。",
    "en": "Nobody is online right now. Leave a message and we will reply here.",
}
TRANSFERRED: Phrase = {"zh": "会话已转接", "en": "The conversation was transferred"}
REQUEUED: Phrase = {
    "zh": "客服已离线，正在为您安排其他客服…",
    "en": "Your agent has gone offline. Finding someone else for you…",
}
HANDED_BACK: Phrase = {"zh": "已转回智能客服", "en": "You are back with the assistant"}
APOLOGY: Phrase = {
    "zh": "抱歉，我暂时无法回答。您可以换个说法，或回复“转人工”联系人工客服。",
    "en": 'Sorry, I cannot answer right now. Try other words, or reply "talk to a person".',
}
BUSY: Phrase = {
    "zh": "现在咨询的人太多，请稍后再问一次，或回复“转人工”联系人工客服。",
    "en": 'We are very busy right now. Please ask again shortly, or reply "talk to a person".',
}
LOOK_UP_FAILED: Phrase = {
    "zh": "抱歉，这次没有查到。您可以稍后再试，或回复“转人工”联系人工客服。",
    "en": 'Sorry, I could not look that up. Try again later, or reply "talk to a person".',
}
UNDELIVERED: Phrase = {"zh": "未送达：“{}” {}", "en": 'Not delivered: "{}" {}'}
DELIVERED_LATE: Phrase = {"zh": "已补发：“{}”", "en": 'Delivered after all: "{}"'}
ASKED: Phrase = {"zh": "顾客说：", "en": "The customer said: "}
AI_ANSWERED: Phrase = {"zh": "AI 最近的回答：", "en": "The AI last answered: "}
AI_HAD_NO_ANSWER: Phrase = {"zh": "AI 未能回答。", "en": "The AI had no answer."}
COLON: Phrase = {"zh": "：", "en": ": "}
