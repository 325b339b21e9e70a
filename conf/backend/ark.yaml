# Volcengine's Ark, with ARK_API_KEY.
defaults: [hosted, _self_]
name: ark
_target_: samelaw.models.hosted.Ark
resolution: null
ratio: null         # 16:9 or adaptive; by default adaptive for Seedance 2.5 or later.
